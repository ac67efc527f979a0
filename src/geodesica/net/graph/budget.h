#pragma once

#include "geodesica/core/array.h"

namespace geodesica::net {

/// Bounds the memory and the time that building a graph takes on this thread, while the object lives. A few bytes of
/// a model can ask for constants and index tables of any size, so whatever makes one first spends what it will take.
class Budget {
 public:
  /// For a model whose file holds that many values, in a graph whose values hold a batch of `rows` rows.
  Budget(Index stored_values, Index rows);
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;
  ~Budget();

  /// `count` things, each as large as `floats_each` floats. Throws InputError past the budget, if there is one.
  static void spend(Index count, double floats_each = 1);

  /// The floats that may be spent for a model whose file holds that many values.
  [[nodiscard]] static double limit(Index stored_values);

  /// 1 if there is no budget.
  [[nodiscard]] static Index rows();

  /// What an entry of an index table takes, with its copies.
  static constexpr double index_cost = 10;

 private:
  double limit_;
  Index rows_;
  double spent_ = 0;
  Budget* outer_;
};

}  // namespace geodesica::net

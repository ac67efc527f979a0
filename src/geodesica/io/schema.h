#pragma once

#include <string>
#include <vector>

#include "geodesica/core/matrix.h"

namespace geodesica::io {

struct Column {
  /// How many of a row's values stand for it.
  [[nodiscard]] Index width() const { return categories.empty() ? 1 : std::ssize(categories); }

  std::string name;                     ///< Empty if the table had no header.
  std::vector<std::string> categories;  ///< None for a column of numbers.
};

/// The columns of a table, and the mapping between its rows and the values that a model sees. A row has one cell for
/// each column: a number, or the position of a category. Among the values, a category is a 1 among 0s, or a probability
/// for each. NaN stands for a missing cell, and for all of its values.
struct Schema {
  /// The values that stand for a row: the sum of the columns' widths.
  [[nodiscard]] Index width() const;
  /// Whether any column holds categories.
  [[nodiscard]] bool has_categories() const;
  /// For each value, 1 if it belongs to a category, and else 0.
  [[nodiscard]] RowVector category_mask() const;
  /// Throws InputError unless there are no columns, or `count` columns of numbers.
  void require_numbers(Index count) const;
  /// None if the table had no header.
  [[nodiscard]] std::vector<std::string> names() const;

  /// From (rows, columns) to (rows, width).
  [[nodiscard]] FloatMatrix values_of(const FloatMatrix& cells) const;
  /// Takes the likeliest category of each column.
  [[nodiscard]] FloatMatrix cells_of(const FloatMatrix& values) const;

  std::vector<Column> columns;  ///< None for an array.
  bool takes_missing = false;   ///< Whether cells may be missing.
};

}  // namespace geodesica::io

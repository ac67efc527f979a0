#pragma once

#include <string>
#include <vector>

#include "geodesica/core/matrix.h"

namespace geodesica::io {

/// What a column's numbers stand for, if they are days: since 1970, or since midnight.
enum class Calendar : std::uint8_t { none, date, date_and_time, time };

struct Column {
  /// How many of a row's values stand for it.
  [[nodiscard]] Index width() const { return categories.empty() ? 1 : std::ssize(categories); }

  std::string name;                     ///< Empty if the table had no header.
  std::vector<std::string> categories;  ///< None for a column of numbers.
  Calendar calendar = Calendar::none;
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
  [[nodiscard]] Matrix values_of(ConstMatrixView cells) const;
  /// Takes the likeliest category of each column.
  [[nodiscard]] Matrix cells_of(ConstMatrixView values) const;
  /// A network's outputs with the `origin` added.
  [[nodiscard]] Matrix restored(const FloatMatrix& outputs) const;

  std::vector<Column> columns;  ///< None for an array.
  bool takes_missing = false;   ///< Whether cells may be missing.
  /// Empty, or what the model's networks lack of each value. Float32 would lose the digits of a column far from 0.
  RowVector origin;
};

}  // namespace geodesica::io

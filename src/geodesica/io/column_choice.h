#pragma once

#include "geodesica/io/column_survey.h"

namespace geodesica::io {

/// What a table's columns mean.
struct ColumnChoice {
  std::vector<Survey> chosen;  ///< Those that hold data.
  Schema schema;               ///< Of those.
  const Cells* labels = nullptr;
  const Cells* ids = nullptr;
  char decimal_mark = '.';
  Remarks remarks;
};

/// Throws InputError where the cells leave a meaning open. Points, unlike data, have no labels and no options.
[[nodiscard]] ColumnChoice choose_columns(const Table& table, const TableColumns& wanted, bool is_data);

/// The cell as a category is named; empty if it is missing.
[[nodiscard]] std::string category_at(const Table& table, Index row, const Cells& column, const TableColumns& wanted);

}  // namespace geodesica::io

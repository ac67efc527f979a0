#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "geodesica/core/array.h"
#include "geodesica/io/table_columns.h"

namespace geodesica::io {

/// A text table of numbers as (rows, columns). docs/files.md lists the forms that are understood.
[[nodiscard]] Array parse_table(std::string_view text);

template <class T>
struct LabelledTable {
  BasicArray<T> values;
  std::vector<std::string> labels;
  std::vector<std::string> notes;  ///< On the columns that were left out unasked.
};

/// T is float or double.
template <class T>
[[nodiscard]] LabelledTable<T> parse_labelled_table(std::string_view text, const TableColumns& columns);

}  // namespace geodesica::io

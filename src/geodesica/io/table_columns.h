#pragma once

#include <optional>
#include <string>
#include <vector>

#include "geodesica/io/schema.h"

namespace geodesica::io {

/// How a table's columns are read. Each is given by its name, or by its number from 1.
struct TableColumns {
  std::string label;  ///< If it is empty, a column called "label" serves.
  std::vector<std::string> ignored;
  bool allows_missing = false;    ///< Whether a cell may be empty, NA, NaN or infinite. It is then read as NaN.
  std::vector<std::string> kept;  ///< Columns that are data, although they look like ids.
  /// Columns of categories; "auto" stands for all that hold words, or true and false. Cells may then be missing.
  std::vector<std::string> categorical;
  /// The columns that a model was fitted to. They are found by name, and all others are left out.
  Schema expected;
  std::optional<bool> header;  ///< Whether there is one, where the cells do not tell.
  char decimal_mark = 0;       ///< '.' or ',', where they do not tell that.
  /// Whether the rows are to be the cells, as `Schema` defines them, with all their digits. A flow takes those.
  bool as_cells = false;
  std::string encoding;      ///< Of a text file, as iconv names it; empty for UTF-8.
  bool by_position = false;  ///< Whether the expected columns are taken in their order, whatever their names.
  /// What marks a missing cell beside an empty one, in place of NA and the like.
  std::optional<std::vector<std::string>> missing_values;
};

}  // namespace geodesica::io

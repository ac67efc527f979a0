#pragma once

#include <string>
#include <vector>

namespace geodesica::io {

/// Columns that hold no data, each by its name or by its number from 1.
struct TableColumns {
  std::string label;  ///< If it is empty, a column called "label" serves.
  std::vector<std::string> ignored;
  bool allows_missing = false;  ///< Whether a cell may be empty, NA, NaN or infinite. It is then read as NaN.
};

}  // namespace geodesica::io

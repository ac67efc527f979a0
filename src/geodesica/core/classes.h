#pragma once

#include <string>
#include <vector>

#include "geodesica/core/array.h"

namespace geodesica {

/// Labels as numbers.
struct Classes {
  explicit Classes(const std::vector<std::string>& labels);
  /// Throws InputError unless there is a label for each of `rows`, and from 2 to `most` classes.
  Classes(const std::vector<std::string>& labels, Index rows, Index most);

  [[nodiscard]] Index count() const { return std::ssize(names); }
  /// Writes a 1 for the row's class, and a 0 for each other.
  void mark(Index row, float* out) const;

  std::vector<std::string> names;  ///< Whole numbers in their order, then the others.
  std::vector<Index> of_rows;
  std::vector<std::vector<Index>> members;
};

}  // namespace geodesica

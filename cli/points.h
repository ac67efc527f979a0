#pragma once

#include <string>

#include "geodesica/core/matrix.h"

namespace geodesica::cli {

/// Points of `dim` coordinates, from an array (n, dim) or, for one point, (dim).
[[nodiscard]] Matrix read_points(const std::string& file, Index dim);

struct Pairs {
  Matrix from;
  Matrix to;
};

/// From an array (n, 2, dim), a table with one pair a row, or a table of two points.
[[nodiscard]] Pairs read_pairs(const std::string& file, Index dim);

/// The rows of `codes` that `option` names.
[[nodiscard]] Matrix pick_codes(const Matrix& codes, const std::vector<Index>& indices, std::string_view option);

}  // namespace geodesica::cli

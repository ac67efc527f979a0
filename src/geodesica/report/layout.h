#pragma once

// Where things go on a map of the codes.

#include <vector>

#include "geodesica/core/matrix.h"

namespace geodesica::report {

/// Throws InputError, starting with `name`, unless `values` has a row of `columns` finite values for each code.
void require_row_for_each_code(const Matrix& values, Index columns, Index codes, std::string_view name);

/// Latent points on a map that gives only each code a place, such as a UMAP. A point lies at the mean of its nearest
/// codes' places, with Franke and Nielson's weights (1/d − 1/R)², where R is the distance to the first code left out.
/// So a code keeps its own place, and a curve stays unbroken.
[[nodiscard]] Matrix place_among(const Matrix& codes, const Matrix& places, const Matrix& points);

/// Up to `count` rows of `places`, spread over all of them, no two within `side` of each other along both axes.
[[nodiscard]] std::vector<Index> choose_apart(const Matrix& places, Index count, double side);

}  // namespace geodesica::report

#pragma once

#include <cstdint>

#include "geodesica/io/dataset.h"

namespace geodesica::fitting {

struct PrincipalComponents {
  RowVector mean;
  Matrix axes;       ///< Orthonormal rows, from the largest variance down.
  Vector variances;  ///< Along the axes, with n − 1 degrees of freedom.
  double total_variance;
};

/// The first `count` components, by randomized subspace iteration (Halko, Martinsson and Tropp, 2011) with `passes`
/// passes over the data. It is exact if `count` is near the size of a row.
[[nodiscard]] PrincipalComponents principal_components(const io::Dataset& data, Index count, std::uint64_t seed,
                                                       int passes = 5);

/// Of each column.
struct Moments {
  RowVector mean;
  RowVector variance;
  RowVector low;
  RowVector high;
};
[[nodiscard]] Moments column_moments(const io::Dataset& data);

/// Whether the columns of rows with this shape share one range, and many of them reach its ends. In pictures, most
/// may instead be background: constant, or sharing their lowest or highest value, as far as floats can tell.
[[nodiscard]] bool looks_like_pixels(const Moments& moments, const Shape& shape, bool are_pictures);

}  // namespace geodesica::fitting

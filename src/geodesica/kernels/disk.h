#pragma once

#include <cstdint>

#include "geodesica/core/array.h"

// The terms of the loss that places rows in the hyperbolic plane, with one pair of points in each lane.

namespace geodesica::kernels {

/// Arrays must have room for a multiple of this many pairs.
inline constexpr Index disk_lanes = 16;

/// A point with the radius r has six values: the two of its unit direction, what rounding has taken off each of those,
/// exp(r / 2) and exp(−r / 2). Value k of point i is `values[k·stride + i]`.
struct DiskPoints {
  static constexpr Index size = 6;

  const float* values;
  Index stride;
};

/// What pairs add up to for their first point, in the same layout: the gradient in its direction and in its radius, a
/// bound on the second derivative in its direction, and the weighted sum of the kernels 1 / (γ² + distance²).
struct DiskSums {
  static constexpr Index size = 5;

  float* values;
  Index stride;
};

struct DiskTerm {
  enum class Kind : std::uint8_t {
    attraction,  ///< −weight·values[i]·log kernel
    repulsion,   ///< weight·kernel
    stress,      ///< weight·(distance − values[i])² / 2
  };

  Kind kind;
  float weight;
  float squared_gamma = 1;
  const float* values = nullptr;
};

/// Adds the term of each pair of points a[i] and b[i] to sums[i].
void add_disk_term(const DiskTerm& term, DiskPoints a, DiskPoints b, DiskSums sums, Index count);

}  // namespace geodesica::kernels

#pragma once

#include "geodesica/manifold/manifold.h"

namespace geodesica {

/// At each query, Σ exp(−distance² / 2·bandwidth²) over the points.
[[nodiscard]] Scalars kernel_density(const Manifold& manifold, const Matrix& queries, const Matrix& points,
                                     double bandwidth, const SolverOptions& options = {});

/// A typical distance from one of n points to its √n-th neighbour.
[[nodiscard]] double typical_bandwidth(const Manifold& manifold, const Matrix& points);

}  // namespace geodesica

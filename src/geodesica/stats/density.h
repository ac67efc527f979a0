#pragma once

#include <optional>

#include "geodesica/manifold/manifold.h"

namespace geodesica {

struct DensityOptions {
  SolverOptions solver;
  std::optional<double> bandwidth;  ///< By default `typical_bandwidth`, which counts towards the time limit.
  bool log = false;  ///< Gives logarithms, which stay finite far from the points, where a sum rounds to 0.
};

struct Density {
  Scalars sums;      ///< Each has the worst status of its paths. Its error includes that of sampling them.
  double bandwidth;  ///< NaN if the time was up before it was chosen.
};

/// At each query, Σ exp(−distance² / 2·bandwidth²) over the points. Of many points, only a sample is solved.
[[nodiscard]] Density estimate_density(const Manifold& manifold, const Matrix& queries, const Matrix& points,
                                       const DensityOptions& options = {});
/// Its sums for a given bandwidth.
[[nodiscard]] Scalars kernel_density(const Manifold& manifold, const Matrix& queries, const Matrix& points,
                                     double bandwidth, const SolverOptions& options = {});

/// A typical distance from one of n points to its √n-th neighbour.
[[nodiscard]] double typical_bandwidth(const Manifold& manifold, const Matrix& points);

}  // namespace geodesica

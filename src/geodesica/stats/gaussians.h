#pragma once

// A mixture of Gaussians in the coordinates, which ignores the metric. It is there to compare LANDs with.

#include "geodesica/stats/land.h"

namespace geodesica {

/// By expectation maximization. Each component's covariance is in the coordinates, and its normalizer is left at 0.
[[nodiscard]] std::vector<Land> fit_gaussians(const Manifold& manifold, const Matrix& points, Index count,
                                              std::uint64_t seed = 0);

/// As `land_log_joint`, and so for a unit of the manifold's volume.
[[nodiscard]] Rows gaussian_log_joint(const Manifold& manifold, const std::vector<Land>& mixture, const Matrix& points);

/// Draws from one component, (count, coordinates).
[[nodiscard]] Matrix sample_gaussian(const Land& component, Index count, std::uint64_t seed = 0);

}  // namespace geodesica

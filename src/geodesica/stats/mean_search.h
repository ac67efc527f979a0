#pragma once

#include "geodesica/stats/mean.h"

namespace geodesica::stats {

/// The Fréchet mean of points with positive `shares` that sum to 1, from `start` on. Without `verifies` it stops where
/// the gradient vanishes, which may be a saddle, and takes the space to be flat for its error.
[[nodiscard]] Mean search_mean(const Manifold& manifold, const Matrix& points, const Vector& shares,
                               const RowVector& start, const SolverOptions& options, bool verifies);

}  // namespace geodesica::stats

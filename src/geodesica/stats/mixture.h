#pragma once

#include "geodesica/stats/land.h"

namespace geodesica::stats {

/// A fitted mixture of either kind. Densities are for a unit of the manifold's volume, so that the two compare.
struct Mixture {
  /// log(weight·density), (points, components). What the time limit leaves out is NaN.
  [[nodiscard]] Rows log_joint(const Matrix& points, const SolverOptions& options) const;
  /// Draws from one component; NaN if that has lost its points, or was not fitted in time.
  [[nodiscard]] Matrix sample(Index component, Index count, const ClusterOptions& options) const;

  const Manifold& manifold;
  std::vector<Land> components;
  bool is_flat;  ///< Whether they are Gaussians in the coordinates, and not LANDs.
};

}  // namespace geodesica::stats

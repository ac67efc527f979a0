#pragma once

#include "geodesica/geodesic/maps/tangent_space.h"
#include "geodesica/manifold/manifold.h"

namespace geodesica {

/// A two-dimensional metric around a point with the coordinates u and v. Each triple is (E, F, G) = (M₁₁, M₁₂, M₂₂).
struct MetricSlopes {
  Eigen::Vector3d tensor;
  Eigen::Vector3d along_u;
  Eigen::Vector3d along_v;
  double second;  ///< F_uv − E_vv / 2 − G_uu / 2
};

/// The Gaussian curvature, by Brioschi's formula.
[[nodiscard]] double brioschi(const MetricSlopes& slopes);

/// The Gaussian curvature at each point, as a vector of one value: from the metric's exact derivatives or, if it has
/// none, from central differences of its tensors. `scale` is the extent of the space along each axis. A result has
/// converged if error <= tolerance * (|K| + the inverse square of that extent's length).
[[nodiscard]] std::vector<Answer> gaussian_curvatures(const Metric& metric, ConstMatrixView points,
                                                      const RowVector& scale, const SolverOptions& options);

}  // namespace geodesica

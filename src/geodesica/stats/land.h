#pragma once

#include "geodesica/stats/clusters.h"

namespace geodesica {

/// A locally adaptive normal distribution (Arvanitidis, Hansen and Hauberg, 2016). For a unit of the manifold's volume,
/// p(z) = exp(−½ vᵀ·covariance⁻¹·v) / normalizer, where v is log_center(z) in the manifold's frame at the centre.
struct Land {
  RowVector center;
  Matrix covariance;
  double log_normalizer = 0;
  double error = 0;   ///< Of `log_normalizer`.
  double weight = 1;  ///< In a mixture. A component that has lost its points has 0, and has not converged.
  Status status = Status::converged;
};

/// The distribution with its normalizer.
[[nodiscard]] Land make_land(const Manifold& manifold, const RowVector& center, const Matrix& covariance,
                             const ClusterOptions& options = {});

/// log(weight·density) of each component at each point, (points, components).
[[nodiscard]] Rows land_log_joint(const Manifold& manifold, const std::vector<Land>& mixture, const Matrix& points,
                                  const SolverOptions& options = {});

/// Draws from one distribution, by resampling twenty times as many weighted points. NaN if the time limit ends first.
[[nodiscard]] Matrix sample_land(const Manifold& manifold, const Land& land, Index count,
                                 const ClusterOptions& options = {});

/// By expectation maximization, from `start` or else from k-means. If the time is up before the first round has ended,
/// the covariances and weights are NaN.
[[nodiscard]] std::vector<Land> fit_lands(const Manifold& manifold, const Matrix& points, Index count,
                                          const ClusterOptions& options = {}, const Matrix& start = {});

}  // namespace geodesica

#pragma once

#include "geodesica/ambient/ambient_metric.h"
#include "geodesica/geodesic/metric_manifold.h"

namespace geodesica::latent {

/// A decoder, wherever it runs.
struct Decoding {
  Shape output;
  bool has_noise;
  /// The pull-back of a metric. With `mean_only`, σ and all other spread about the decoder's mean are left out.
  std::function<std::shared_ptr<const Metric>(const AmbientMetric& metric, bool mean_only)> pull_back;
  bool has_own_cost = false;  ///< Whether it is steered by more than the metric.
};

/// The latent space under the pull-back of `metric`, with all that the solvers should know of that.
[[nodiscard]] std::shared_ptr<const MetricManifold> steered_manifold(const Decoding& decoding,
                                                                     const AmbientMetric& metric, Matrix codes,
                                                                     double tether);

}  // namespace geodesica::latent

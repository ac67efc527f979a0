#pragma once

#include "geodesica/manifold/manifold.h"

namespace geodesica {

/// The density q(z) ∝ 1[‖z‖ ≤ radius] / (1 + √det M(z) / s), which shuns the places where a decoder stretches.
struct SampleOptions {
  double radius = 0;                                            ///< If 0, the 99th percentile of the codes' norms.
  double log_scale = std::numeric_limits<double>::quiet_NaN();  ///< log s; if NaN, the median log volume at the codes.
  std::uint64_t seed = 0;
  Progress progress;
};

struct Samples {
  Matrix points;
  double radius;
  double log_scale;
  double acceptance;      ///< The share of the proposals that were taken.
  double effective_size;  ///< For the coordinate that mixes worst, from the spread between the chains.
  Status status;          ///< `converged` if that is at least a quarter of the count.
};

/// By many Metropolis chains in one batch. Without `codes`, draws from the standard normal stand in for them.
[[nodiscard]] Samples sample_by_metric(const Manifold& manifold, const Matrix& codes, Index count,
                                       const SampleOptions& options = {});

}  // namespace geodesica

#pragma once

#include <functional>

#include "geodesica/ambient/ambient_metric.h"
#include "geodesica/geodesic/metric.h"
#include "geodesica/latent/likelihood.h"

// A decoder that runs outside this library, such as a PyTorch module on its GPU. Its outputs stay where they are: only
// latent points, step lengths, projected points and their gradients cross.

namespace geodesica {

/// What the other side computes for each batch of points.
struct ExternalPlan {
  /// Whether a link's step is the squared distance between its ends' outputs. If not, it is 1.
  bool measures_steps = true;
  /// The first this many outputs (the mean, then σ) are flattened and multiplied by the projection, to give the
  /// features.
  Index projected_outputs = 0;
  Matrix projection;      ///< (k, size); empty for the identity.
  bool uses_std = false;  ///< Whether σ counts at all.
};

struct ExternalDecoder {
  struct Pass {
    Vector steps;          ///< For each link.
    FloatMatrix features;  ///< For each point.
  };

  /// No `links` stands for those from each point to the next. With `keeps`, a call of `backward` follows.
  std::function<Pass(const Matrix& points, const IndexMatrix& links, bool keeps)> forward;
  /// The gradient in the points of Σ weights·steps + Σ cotangents·features.
  std::function<Matrix(const Vector& weights, const FloatMatrix& cotangents)> backward;
  Index batch_rows = 256;
};

struct ExternalShape {
  Index dim;
  Shape output;
  bool has_std;
  RowVector scale;  ///< The extent of the space along each axis, which sets the step of finite differences.
  /// Under any other likelihood, whole outputs cross.
  Likelihood likelihood = Likelihood::gaussian;
  RowVector dispersion;  ///< A negative binomial's r: one value, or one for each output.
};

/// The pull-back of `metric`. `connect` is given the plan, and makes the decoder that follows it.
[[nodiscard]] std::shared_ptr<const Metric> external_metric(
    const ExternalShape& shape, const AmbientMetric& metric,
    const std::function<ExternalDecoder(const ExternalPlan&)>& connect);

}  // namespace geodesica

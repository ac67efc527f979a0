#pragma once

#include "geodesica/geodesic/context/constant_metric.h"
#include "geodesica/geodesic/metric.h"

namespace geodesica {

/// One tensor that stands for the metric everywhere, up to a factor. It preconditions the solvers, and tells them
/// what is across a path.
struct MeanMetric {
  /// How many points' tensors are worth their cost, which is `dim` rows of the decoder each.
  [[nodiscard]] static Index tensor_count(Index dim);

  /// From some `tensors`, which may be none, and the codes' standard deviations, which may be empty.
  [[nodiscard]] static MeanMetric of(Index dim, const Matrix& tensors, const RowVector& deviations);

  /// From a few products with the tensors at the first of the `codes`, where whole tensors cost too much. It finds the
  /// stiffest directions, and gives all others their mean.
  [[nodiscard]] static MeanMetric sketch(const Metric& metric, const Matrix& codes, const RowVector& deviations);

  ConstantMetric form;
  /// A fixed vector of norm 1, in general position, with no part along what the metric ignores.
  RowVector sideways;
};

}  // namespace geodesica

#pragma once

#include <functional>
#include <memory>

#include "geodesica/geodesic/metric.h"

namespace geodesica {

/// A positive number for each point and, if it is asked for, its gradient there.
using Factors = std::function<std::pair<Vector, Matrix>(const Matrix& points, bool with_gradients)>;

/// factor(z)·M(z). A segment takes the mean of its two ends' factors, as it does under a recipe's terms.
[[nodiscard]] std::shared_ptr<const Metric> scaled_metric(std::shared_ptr<const Metric> metric, Factors factors);

}  // namespace geodesica

#pragma once

#include <functional>
#include <memory>

#include "geodesica/geodesic/metric.h"

namespace geodesica {

/// A factor on the energy of each link and, if they are asked for, its gradients in the link's two ends.
struct LinkFactors {
  Vector values;
  std::array<Matrix, 2> slopes;
};
using LinkScaling = std::function<LinkFactors(const Matrix& points, std::span<const Link> links, bool with_gradients)>;

/// A tensor is scaled as a link of no length is.
[[nodiscard]] std::shared_ptr<const Metric> scaled_metric(std::shared_ptr<const Metric> metric, LinkScaling scaling);

/// A positive number for each point and, if it is asked for, its gradient there.
using Factors = std::function<std::pair<Vector, Matrix>(const Matrix& points, bool with_gradients)>;

/// A link takes the mean of its two ends' factors, as it does under a recipe's terms.
[[nodiscard]] LinkScaling mean_of_ends(Factors factors);

}  // namespace geodesica

#pragma once

#include "geodesica/geodesic/metric.h"

namespace geodesica {

/// With one latent: the places, in rising order, at which the output turns back, as far as the `codes` and the points
/// halfway between them show it. A fitted σ has a thin pit around each lone code, which chords would pass over.
[[nodiscard]] std::vector<double> turning_points(const Metric& metric, const Matrix& codes);

}  // namespace geodesica

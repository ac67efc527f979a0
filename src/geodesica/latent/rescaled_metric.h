#pragma once

#include "geodesica/ambient/units.h"
#include "geodesica/geodesic/metric.h"

namespace geodesica::latent {

/// The metric that `inner` computes for points in the units `latent`, and with lengths in multiples of `length`.
[[nodiscard]] std::shared_ptr<const Metric> rescaled(std::shared_ptr<const Metric> inner, const ambient::Units& latent,
                                                     double length);

}  // namespace geodesica::latent

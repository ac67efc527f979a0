#pragma once

#include <optional>

#include "geodesica/latent/external.h"
#include "geodesica/net/graph/graph.h"

namespace geodesica::latent {

/// An ambient metric, split into what runs beside the decoder and what runs here.
struct ExternalForm {
  ExternalPlan plan;
  /// From the features at a link's two ends to the factor on its step; none if that is 1.
  std::optional<net::Graph> factor;
};

[[nodiscard]] ExternalForm split_metric(const ExternalShape& shape, const AmbientMetric& metric);

}  // namespace geodesica::latent

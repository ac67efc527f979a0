#pragma once

#include "geodesica/latent/backends/backend.h"
#include "geodesica/latent/space.h"
#include "geodesica/net/graph/graph.h"

namespace geodesica::latent {

/// Whether the decoder passes its input on, as that of a table of points does.
[[nodiscard]] bool is_identity(const std::vector<net::Graph>& decoders);

/// The pull-back of `metric` through the decoders, computed in units that suit float32.
[[nodiscard]] std::shared_ptr<const Metric> space_metric(std::vector<net::Graph> decoders, const SpaceParts& parts,
                                                         const AmbientMetric& metric,
                                                         const std::shared_ptr<const Backend>& backend);

}  // namespace geodesica::latent

#pragma once

#include "geodesica/ambient/ambient_metric.h"
#include "geodesica/latent/embedding.h"
#include "geodesica/latent/space.h"

namespace geodesica {

/// The embedding whose pull-back is the mean of the decoders' metrics. Each decoder maps the same input to a mean
/// and perhaps a standard deviation.
[[nodiscard]] Embedding embed(const std::vector<net::Graph>& decoders, const SpaceParts& parts,
                              const AmbientMetric& metric);

}  // namespace geodesica

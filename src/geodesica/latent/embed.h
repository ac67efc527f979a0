#pragma once

#include "geodesica/ambient/ambient_form.h"
#include "geodesica/latent/embedding.h"
#include "geodesica/latent/space.h"
#include "geodesica/net/graph/graph.h"

namespace geodesica {

/// The embedding whose pull-back is the mean of the decoders' metrics. Each decoder maps the same input to a mean
/// and perhaps a standard deviation, in the units `data`, for which `form` has been converted.
[[nodiscard]] Embedding embed(const std::vector<net::Graph>& decoders, const SpaceParts& parts,
                              const ambient::AmbientForm& form, const ambient::Units& data = {});

/// For a decoder that sees only a code's direction: a step along the radius gets the length `scale`·Δlog‖z‖. That makes
/// the metric regular, and keeps paths between unit vectors on the sphere.
void add_radius(Embedding& embedding, double scale);

}  // namespace geodesica

#pragma once

#include "geodesica/core/matrix.h"
#include "geodesica/io/schema.h"
#include "geodesica/latent/likelihood.h"
#include "geodesica/net/graph/graph.h"

namespace geodesica {

/// Coordinates in which the Euclidean metric is the Fisher-Rao metric of the distribution with this mean.
/// `dispersion` is the negative binomial's r: one value, or one for each of the mean's.
[[nodiscard]] net::Value fisher_rao_coordinates(Likelihood likelihood, const net::Value& mean,
                                                const RowVector& dispersion);

/// The flat mean with √p in place of each category's probability p. Steps are then half as long as under Fisher-Rao.
[[nodiscard]] net::Value with_root_probabilities(const io::Schema& schema, const net::Value& mean);

}  // namespace geodesica

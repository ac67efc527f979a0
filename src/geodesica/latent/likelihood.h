#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "geodesica/core/matrix.h"
#include "geodesica/net/graph.h"

namespace geodesica {

/// The distribution whose mean a decoder gives. A categorical one has its classes on the last axis.
enum class Likelihood : std::uint8_t { gaussian, bernoulli, categorical, poisson, negative_binomial };

/// In the order of the values.
[[nodiscard]] const std::vector<std::string>& likelihood_names();

/// Coordinates in which the Euclidean metric is the Fisher-Rao metric of the distribution with this mean.
/// `dispersion` is the negative binomial's r: one value, or one for each of the mean's.
[[nodiscard]] net::Value fisher_rao_coordinates(Likelihood likelihood, const net::Value& mean,
                                                const RowVector& dispersion);

}  // namespace geodesica

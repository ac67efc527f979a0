#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace geodesica {

/// The distribution whose mean a decoder gives. A categorical one has its classes on the last axis.
enum class Likelihood : std::uint8_t { gaussian, bernoulli, categorical, poisson, negative_binomial };

/// In the order of the values.
[[nodiscard]] const std::vector<std::string>& likelihood_names();

}  // namespace geodesica

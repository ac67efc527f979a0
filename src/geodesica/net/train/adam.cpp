#include "geodesica/net/train/adam.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "geodesica/core/parallel.h"
#include "geodesica/kernels/processor.h"
#include "geodesica/kernels/rows.h"

namespace geodesica::net {

Adam::Adam(Values parameters, const AdamOptions& options) : parameters_(std::move(parameters)), options_(options) {
  constexpr Index chunk = 16384;
  Index size = 0;
  for (size_t i = 0; i < parameters_.size(); ++i) {
    for (Index first = 0; first < parameters_[i]->size; first += chunk) {
      size += 2 * chunks_.emplace_back(Chunk{i, first, std::min(chunk, parameters_[i]->size - first), size}).count;
    }
  }
  moments_.resize(size + 1);
}

float Adam::clipping(const std::vector<std::vector<float*>>& gradients) {
  double square = 0;
  for (size_t i = 0; i < gradients.size(); ++i) {
    for (const float* part : gradients[i]) square += kernels::dot(part, part, parameters_[i]->size);
  }
  float& typical = moments_.back();
  const double norm = std::sqrt(square);
  const double kept = typical > 0 ? std::min(norm, options_.clip * typical) : norm;
  typical += static_cast<float>((kept - typical) * (typical > 0 ? 0.05 : 1));
  return kept < norm ? static_cast<float>(kept / norm) : 1;
}

void Adam::step(Index number, double rate, const std::vector<std::vector<float*>>& gradients) {
  const auto steps = static_cast<double>(number + 1);
  const double correction =
      std::sqrt(1 - std::pow(options_.second_decay, steps)) / (1 - std::pow(options_.first_decay, steps));
  const kernels::AdamStep step{static_cast<float>(rate * correction), static_cast<float>(options_.first_decay),
                               static_cast<float>(options_.second_decay), 1e-8F};
  const float factor = options_.clip > 0 ? clipping(gradients) : 1;
  const auto decay = static_cast<float>(rate * options_.weight_decay);
  parallel_for(std::ssize(chunks_), [&](Index i) {
    const kernels::FlushSubnormals flush;
    const auto [parameter, first, count, moments] = chunks_[i];
    const std::vector<float*>& parts = gradients[parameter];
    if (parts.empty()) return;
    for (size_t k = 1; k < parts.size(); ++k) kernels::add_scaled(1, parts[k] + first, parts[0] + first, count);
    float* const weights = &parameters_[parameter]->parameter->values[first];
    if (factor < 1) kernels::add_scaled(factor - 1, parts[0] + first, parts[0] + first, count);
    if (decay > 0) kernels::add_scaled(-decay, weights, weights, count);
    kernels::adam(step, parts[0] + first, &moments_[moments], &moments_[moments + count], weights, count);
  });
  for (const Value& value : parameters_) ++value->parameter->version;
}

double rate_schedule(double done) {
  return std::min(1.0, 0.05 + done / 0.03) * (0.505 + 0.495 * std::cos(std::numbers::pi * done));
}

}  // namespace geodesica::net

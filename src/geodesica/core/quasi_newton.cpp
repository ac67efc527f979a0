#include "geodesica/core/quasi_newton.h"

#include <algorithm>
#include <array>

namespace geodesica {
namespace {

constexpr size_t history_size = 16;

}  // namespace

bool QuasiNewton::add(Matrix step, Matrix change, const Guess& guess) {
  const double curvature = dot(step, change);
  if (!(curvature > 0)) return false;
  scale_ = std::clamp(curvature / dot(change, guess(change)), least_scale_, most_scale_);
  if (pairs_.size() == history_size) pairs_.pop_front();
  pairs_.push_back({std::move(step), std::move(change), curvature});
  return true;
}

void QuasiNewton::rewrite(const std::function<void(Matrix&, Matrix&)>& map) {
  for (Pair& pair : pairs_) {
    map(pair.step, pair.change);
    pair.curvature = dot(pair.step, pair.change);
  }
  std::erase_if(pairs_, [](const Pair& pair) { return !(pair.curvature > 0); });
}

Matrix QuasiNewton::descent(Matrix gradient, const Guess& guess) const {
  std::array<double, history_size> shares{};
  for (size_t i = pairs_.size(); i-- > 0;) {
    shares[i] = dot(pairs_[i].step, gradient) / pairs_[i].curvature;
    gradient -= shares[i] * pairs_[i].change;
  }
  Matrix direction = scale_ * guess(gradient);
  for (size_t i = 0; i < pairs_.size(); ++i)
    direction += (shares[i] - dot(pairs_[i].change, direction) / pairs_[i].curvature) * pairs_[i].step;
  return -direction;
}

}  // namespace geodesica

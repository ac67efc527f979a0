#include "geodesica/fitting/quasi_newton.h"

#include <algorithm>
#include <ranges>

#include "geodesica/kernels/rows.h"

namespace geodesica::fitting {

double dot(const FloatMatrix& a, const FloatMatrix& b) { return kernels::dot(a.data(), b.data(), a.size()); }

bool QuasiNewton::add(const FloatMatrix& step, const FloatMatrix& change, const Guess& guess) {
  const double curvature = dot(step, change);
  if (!(curvature > 0)) return false;
  guessed_ = change;
  if (guess) guess(guessed_);
  scale_ = std::clamp(curvature / dot(change, guessed_), least_scale_, most_scale_);
  if (count_ == most_pairs_) {
    std::ranges::rotate(pairs_, pairs_.begin() + 1);
    --count_;
  }
  if (count_ == std::ssize(pairs_)) pairs_.emplace_back();
  Pair& pair = pairs_[count_++];
  std::tie(pair.step, pair.change, pair.curvature) = std::tie(step, change, curvature);
  return true;
}

void QuasiNewton::descend(const FloatMatrix& gradient, FloatMatrix& direction, const Guess& guess) {
  const auto move = [&](double share, const FloatMatrix& along) {
    kernels::add_scaled(static_cast<float>(share), along.data(), direction.data(), direction.size());
  };
  const std::span pairs = std::span(pairs_).first(count_);
  direction = -gradient;
  for (Pair& pair : pairs | std::views::reverse) {
    pair.share = dot(pair.step, direction) / pair.curvature;
    move(-pair.share, pair.change);
  }
  if (guess) guess(direction);
  direction *= static_cast<float>(scale_);
  for (const Pair& pair : pairs) move(pair.share - dot(pair.change, direction) / pair.curvature, pair.step);
}

}  // namespace geodesica::fitting

#pragma once

#include <functional>
#include <span>

#include "geodesica/core/matrix.h"

namespace geodesica::fitting {

/// The inverse Hessian of L-BFGS (Nocedal and Wright, algorithm 7.4). It keeps its memory from one step to the next.
class QuasiNewton {
 public:
  /// A first guess at the inverse Hessian, applied to a gradient in place.
  using Guess = std::function<void(FloatMatrix&)>;

  /// It remembers `most_pairs` steps. The guess is scaled to the last step's curvature, within the given bounds.
  QuasiNewton(Index most_pairs, double first_scale, double least_scale, double most_scale)
      : most_pairs_(most_pairs), scale_(first_scale), least_scale_(least_scale), most_scale_(most_scale) {}

  [[nodiscard]] double scale() const { return scale_; }

  /// Drops the steps, and keeps the scale.
  void forget() { count_ = 0; }

  /// Rewrites each step and its change in the gradient, for other unknowns. Their product must stay the same.
  void rewrite(const std::function<void(FloatMatrix& step, FloatMatrix& change)>& edit) {
    for (Pair& pair : std::span(pairs_).first(count_)) edit(pair.step, pair.change);
  }

  /// A step, and the change in the gradient. False if the function curves down along it; such a step teaches nothing.
  bool add(const FloatMatrix& step, const FloatMatrix& change, const Guess& guess = {});
  /// Sets `direction` to −H⁻¹·gradient.
  void descend(const FloatMatrix& gradient, FloatMatrix& direction, const Guess& guess = {});

 private:
  struct Pair {
    FloatMatrix step;
    FloatMatrix change;
    double curvature = 0;
    double share = 0;  ///< Of `change` in the gradient that is being worked on.
  };

  std::vector<Pair> pairs_;  ///< From the oldest on; only the first `count_` are in use.
  FloatMatrix guessed_;
  Index count_ = 0;
  Index most_pairs_;
  double scale_;
  double least_scale_;
  double most_scale_;
};

/// The sum of the products of all entries.
[[nodiscard]] double dot(const FloatMatrix& a, const FloatMatrix& b);

}  // namespace geodesica::fitting

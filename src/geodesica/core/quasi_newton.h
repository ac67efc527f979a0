#pragma once

#include <deque>
#include <functional>

#include "geodesica/core/matrix.h"

namespace geodesica {

/// The inverse Hessian of L-BFGS (Nocedal and Wright, algorithm 7.4).
class QuasiNewton {
 public:
  /// A first guess at the inverse Hessian, applied to a gradient.
  using Guess = std::function<Matrix(const Matrix&)>;

  /// The guess is scaled to the last step's curvature, within these bounds.
  QuasiNewton(double first_scale, double least_scale, double most_scale)
      : scale_(first_scale), least_scale_(least_scale), most_scale_(most_scale) {}

  /// Takes what has been learned over to other variables. `map` rewrites a step and its change in place.
  void rewrite(const std::function<void(Matrix& step, Matrix& change)>& map);

  /// A step, and the change in the gradient. False if the function curves down along it; such a step teaches nothing.
  bool add(Matrix step, Matrix change, const Guess& guess);
  [[nodiscard]] Matrix descent(Matrix gradient, const Guess& guess) const;

 private:
  struct Pair {
    Matrix step;
    Matrix change;
    double curvature;
  };

  std::deque<Pair> pairs_;
  double scale_;
  double least_scale_;
  double most_scale_;
};

/// The sum of the products of all entries.
[[nodiscard]] inline double dot(const Matrix& a, const Matrix& b) { return a.cwiseProduct(b).sum(); }

}  // namespace geodesica

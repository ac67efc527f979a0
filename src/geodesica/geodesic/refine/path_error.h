#pragma once

#include "geodesica/manifold/path.h"

namespace geodesica {

/// The error model of every path; docs/solver.md derives it. With L the length that was measured for a polyline,
///
///     L − discretization − relaxation  ≤  the geodesic's length  ≤  the polyline's  ≤  L + quadrature.
struct PathError {
  double quadrature = 0;      ///< What measuring the same polyline more finely could add.
  double relaxation = 0;      ///< What moving its nodes further could gain.
  double discretization = 0;  ///< What more nodes could gain.

  [[nodiscard]] double total() const { return quadrature + relaxation + discretization; }
};

/// A polyline as the solvers judge it: under the tethered metric.
struct Geodesic {
  Matrix nodes;
  Vector steps;       ///< The length of each segment.
  Vector bare_steps;  ///< The same without the tether.
  PathError error;
  Status status = Status::iteration_limit;
  PathDetails details;

  [[nodiscard]] static Geodesic undefined(const Matrix& nodes, Status status = Status::not_finite) {
    const Vector unknown = Vector::Constant(nodes.rows() - 1, std::nan(""));
    return {nodes, unknown, unknown, {unknown[0]}, status, {.ending = ending_of(status)}};
  }

  [[nodiscard]] double length() const { return steps.sum(); }
  [[nodiscard]] double lower_bound() const { return length() - error.discretization - error.relaxation; }
  [[nodiscard]] double upper_bound() const { return length() + error.quadrature; }
  [[nodiscard]] bool meets(double tolerance) const { return error.total() <= tolerance * length(); }

  /// As users see it: in the bare metric, with the same relative error.
  [[nodiscard]] Path path() const {
    // These sums round alike in both directions.
    const auto sum = [](const Vector& values) { return (values + values.reverse()).sum() / 2; };
    const double bare = sum(bare_steps);
    const double share = length() == 0 ? 1 : bare / sum(steps);
    Path seen{nodes, bare_steps, bare, error.total() * share, status, 0, details};
    seen.details.tether_share = 1 - share;
    return seen;
  }

  void reverse() {
    nodes.colwise().reverseInPlace();
    steps.reverseInPlace();
    bare_steps.reverseInPlace();
  }
};

}  // namespace geodesica

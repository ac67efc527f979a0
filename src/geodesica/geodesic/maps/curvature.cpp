#include "geodesica/geodesic/maps/curvature.h"

#include "geodesica/core/algebra.h"

namespace geodesica {
namespace {

constexpr Index ladder = 14;
constexpr Index stencil_points = 9;

/// From tensors on a 3 × 3 grid of unit steps, the second axis fastest.
double brioschi(const Matrix& grid) {
  const RowVector g = grid.row(4);
  const RowVector u = (grid.row(7) - grid.row(1)) / 2;
  const RowVector v = (grid.row(5) - grid.row(3)) / 2;
  const double second = (grid(8, 1) - grid(6, 1) - grid(2, 1) + grid(0, 1)) / 4 -
                        (grid(5, 0) - 2 * g[0] + grid(3, 0)) / 2 - (grid(7, 3) - 2 * g[3] + grid(1, 3)) / 2;
  const Matrix first{{second, u[0] / 2, u[1] - v[0] / 2}, {v[1] - u[3] / 2, g[0], g[1]}, {v[3] / 2, g[1], g[3]}};
  const Matrix other{{0, v[0] / 2, u[3] / 2}, {v[0] / 2, g[0], g[1]}, {u[3] / 2, g[1], g[3]}};
  return (determinant(first) - determinant(other)) / std::pow(g[0] * g[3] - g[1] * g[1], 2);
}

}  // namespace

Task<Answer> gaussian_curvature(Probe& probe, RowVector point, RowVector scale, double tolerance) {
  const auto steps = [&](Index rung) -> RowVector { return std::ldexp(0.25, static_cast<int>(-rung)) * scale; };
  Matrix tensors(ladder * stencil_points, 2);
  for (Index i = 0; i < tensors.rows(); ++i) {
    const Eigen::RowVector2<Index> place(i % stencil_points / 3 - 1, i % 3 - 1);
    tensors.row(i) = point + steps(i / stencil_points).cwiseProduct(place.cast<double>());
  }
  co_await probe.to_tensors(tensors);

  Vector values(ladder);
  for (Index rung = 0; rung < ladder; ++rung) {
    const RowVector h = steps(rung);
    values[rung] = brioschi(tensors.middleRows(rung * stencil_points, stencil_points) *
                            Eigen::Vector4d(h[0] * h[0], h[0] * h[1], h[0] * h[1], h[1] * h[1]).asDiagonal());
  }
  // Richardson's rule. From fine to coarse, rounding fades, and then the steps outgrow the metric's features.
  const Vector refined = (4 * values.tail(ladder - 1) - values.head(ladder - 1)) / 3;
  Answer best = undefined_answer(1);
  for (Index rung = refined.size() - 2; rung > 0; --rung) {
    const double error =
        (std::abs(refined[rung] - refined[rung - 1]) + std::abs(refined[rung] - refined[rung + 1])) / 2;
    if (error > 30 * best.error) break;
    if (std::isfinite(error) && !(error >= best.error)) best = {RowVector::Constant(1, refined[rung]), error};
  }
  const double flat = 1 / scale.cwiseAbs2().dot(tensor_at(tensors, 4).diagonal());
  if (best.error > tolerance * (std::abs(best.value[0]) + flat)) best.status = Status::iteration_limit;
  co_return best;
}

}  // namespace geodesica

#include "geodesica/geodesic/maps/curvature.h"

#include "geodesica/core/algebra.h"
#include "geodesica/core/watchdog.h"

namespace geodesica {
namespace {

constexpr Index ladder = 14;
constexpr Index stencil_points = 9;
/// Points whose tensors go to the metric together.
constexpr Index curvature_block = 256;

/// From tensors on a 3 × 3 grid of unit steps, the second axis fastest.
MetricSlopes central_differences(const Matrix& grid) {
  const auto at = [&](Index row) { return Eigen::Vector3d(grid(row, 0), grid(row, 1), grid(row, 3)); };
  return {
      at(4), (at(7) - at(1)) / 2, (at(5) - at(3)) / 2,
      (at(8) - at(6) - at(2) + at(0))[1] / 4 - (at(5) - 2 * at(4) + at(3))[0] / 2 - (at(7) - 2 * at(4) + at(1))[2] / 2};
}

/// At the step where neighbouring steps agree best.
Answer by_differences(const Metric& metric, const RowVector& point, const RowVector& scale) {
  const auto steps = [&](Index rung) -> RowVector { return std::ldexp(0.25, static_cast<int>(-rung)) * scale; };
  Matrix places(ladder * stencil_points, 2);
  for (Index i = 0; i < places.rows(); ++i) {
    const Eigen::RowVector2<Index> place(i % stencil_points / 3 - 1, i % 3 - 1);
    places.row(i) = point + steps(i / stencil_points).cwiseProduct(place.cast<double>());
  }
  const Matrix tensors = metric.tensors(places);
  Vector values(ladder);
  for (Index rung = 0; rung < ladder; ++rung) {
    const RowVector h = steps(rung);
    const Eigen::Vector4d units(h[0] * h[0], h[0] * h[1], h[0] * h[1], h[1] * h[1]);
    values[rung] =
        brioschi(central_differences(tensors.middleRows(rung * stencil_points, stencil_points) * units.asDiagonal()));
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
  return best;
}

/// Only rounding is left, which shows in the values at four points that lie a few units of the last place away. There
/// are no answers if the metric has no exact derivatives.
std::vector<Answer> by_derivatives(const Metric& metric, ConstMatrixView points, const RowVector& scale) {
  const Matrix nudges = 0x1p-21 * Matrix{{0, 0}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}};
  Matrix places(nudges.rows() * points.rows(), 2);
  for (Index i = 0; i < points.rows(); ++i) {
    const RowVector sizes = points.row(i).cwiseAbs().cwiseMax(scale);
    places.middleRows(i * nudges.rows(), nudges.rows()) = (nudges * sizes.asDiagonal()).rowwise() + points.row(i);
  }
  const Vector values = metric.curvatures(places);
  std::vector<Answer> answers;
  for (Index first = 0; first < values.size(); first += nudges.rows()) {
    const Vector near = values.segment(first, nudges.rows());
    answers.push_back(near.allFinite() ? Answer{near.head(1), near.maxCoeff() - near.minCoeff()} : undefined_answer(1));
  }
  return answers;
}

}  // namespace

double brioschi(const MetricSlopes& slopes) {
  const auto& [g, u, v, second] = slopes;
  const Matrix first{{second, u[0] / 2, u[1] - v[0] / 2}, {v[1] - u[2] / 2, g[0], g[1]}, {v[2] / 2, g[1], g[2]}};
  const Matrix other{{0, v[0] / 2, u[2] / 2}, {v[0] / 2, g[0], g[1]}, {u[2] / 2, g[1], g[2]}};
  return (determinant(first) - determinant(other)) / std::pow(g[0] * g[2] - g[1] * g[1], 2);
}

std::vector<Answer> gaussian_curvatures(const Metric& metric, ConstMatrixView points, const RowVector& scale,
                                        const SolverOptions& options) {
  Watchdog watchdog(options.time_limit, options.progress);
  std::vector<Answer> answers;
  const auto next_block = [&] {
    const Index first = std::ssize(answers);
    const auto block = points.middleRows(first, std::min(curvature_block, points.rows() - first));
    const std::vector<Answer> exact = by_derivatives(metric, block, scale);
    const Matrix tensors = metric.tensors(block);
    for (Index i = 0; i < block.rows(); ++i) {
      Watchdog::check();
      Answer answer = exact.empty() ? by_differences(metric, block.row(i), scale) : exact[i];
      const double flat = 1 / scale.cwiseAbs2().dot(tensor_at(tensors, i).diagonal());
      if (answer.error > options.tolerance * (std::abs(answer.value[0]) + flat))
        answer.status = Status::iteration_limit;
      answers.push_back(answer);
    }
    watchdog.report(std::ssize(answers), points.rows());
  };
  while (std::ssize(answers) < points.rows() && in_time(next_block)) {
  }
  answers.resize(points.rows(), undefined_answer(1, Status::time_limit));
  return answers;
}

}  // namespace geodesica

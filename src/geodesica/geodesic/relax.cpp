#include "geodesica/geodesic/relax.h"

#include <algorithm>
#include <cmath>
#include "geodesica/core/quasi_newton.h"

#include "geodesica/manifold/curve.h"

namespace geodesica {
namespace {

constexpr int max_steps = 400;
constexpr int max_backtracks = 12;

double energy(const Polyline& line) { return line.weights.dot(line.energies); }

/// The directions in which the inner nodes may move.
class Freedom {
 public:
  Freedom(const Polyline& line, const MeanMetric& mean, Motion motion) {
    if (motion == Motion::free) return;
    const auto unit = [&](Matrix rows) -> Matrix {
      return rows.array().colwise() / mean.squared_norms(rows).array().sqrt().max(1e-300);
    };
    const Matrix steps = unit(differences(line.nodes));
    tangents_ = unit(steps.topRows(steps.rows() - 1) + steps.bottomRows(steps.rows() - 1));
    lowered_ = mean.lower(tangents_);
  }

  [[nodiscard]] Matrix gradient(const Polyline& line) const {
    return without(line.gradient.middleRows(1, line.segments() - 1), tangents_, lowered_);
  }
  [[nodiscard]] Matrix direction(Matrix rows) const { return without(std::move(rows), lowered_, tangents_); }

 private:
  static Matrix without(Matrix rows, const Matrix& probes, const Matrix& parts) {
    for (Index i = 0; i < probes.rows(); ++i) rows.row(i) -= rows.row(i).dot(probes.row(i)) * parts.row(i);
    return rows;
  }

  Matrix tangents_;
  Matrix lowered_;
};

/// The share of `direction` that changes no segment by more than about its own extent, so that no node leaps
/// over a ridge.
double trusted_share(const Polyline& line, const Matrix& direction, const MeanMetric& mean) {
  Matrix moves = Matrix::Zero(line.nodes.rows(), line.nodes.cols());
  moves.middleRows(1, direction.rows()) = direction;
  const Vector extents = mean.squared_norms(differences(line.nodes));
  const Vector changes = mean.squared_norms(differences(moves));
  return std::min(1.0, 1.0 / std::sqrt((changes.array() / (extents.array() + 1e-3 * extents.mean())).maxCoeff()));
}

/// How many times its next step's gain a line is thought to have left. A shallow valley is cheap to follow on a coarse
/// line, and a fine one stalls at creases, so the factor falls to 1 as the line is refined.
double tail_factor(int slow_steps, Index segments) {
  return std::max(1.0, std::min(std::pow(slow_steps / 6.0, 2), 64 / static_cast<double>(segments)));
}

}  // namespace

// A step is interpolated, which bends the line only at the old nodes; so those alone feel the change.
void Experience::split(const std::vector<bool>& chosen) {
  history.rewrite([&](Matrix& step, Matrix& change) {
    Matrix whole = Matrix::Zero(step.rows() + 2, step.cols());
    whole.middleRows(1, step.rows()) = step;
    whole = split_segments(whole, chosen);
    step = whole.middleRows(1, whole.rows() - 2);
    Matrix loads = Matrix::Zero(step.rows(), step.cols());
    for (Index i = 0, row = -1; i < change.rows(); ++i) loads.row(row += chosen[i] ? 2 : 1) = change.row(i);
    change = std::move(loads);
  });
}

Task<Relaxation> relax(Probe& probe, Polyline& line, const MeanMetric& mean, Motion motion, double least_gain,
                       const Deadline& deadline, Experience* experience) {
  if (energy(line) == 0) co_return {Status::converged, 0};
  Experience fresh;
  Experience& known = experience != nullptr ? *experience : fresh;
  QuasiNewton& history = known.history;
  Preconditioner preconditioner(mean, line);
  const QuasiNewton::Guess guess = [&](const Matrix& gradient) { return preconditioner.solve(gradient); };
  const Freedom freedom(line, mean, motion);
  Polyline trial{.weights = line.weights, .draft = line.draft};
  double gain = 0;
  int slow_steps = 0;
  bool curves_down = false;
  for (int steps = 0; steps < max_steps; ++steps) {
    const double before = energy(line);
    const Matrix gradient = freedom.gradient(line);
    const Matrix direction = freedom.direction(history.descent(gradient, guess));
    const double slope = dot(gradient, direction) / before;
    if (!std::isfinite(slope)) co_return {Status::not_finite, 0};
    const double expected = -slope / 2;
    const double tail = tail_factor(known.slow_steps, line.segments());
    const double remaining = tail * (expected + gain);
    if (!curves_down && tail * std::max(expected, gain / 2) < least_gain) co_return {Status::converged, remaining};
    if (deadline.passed()) co_return {Status::time_limit, remaining};

    double share = trusted_share(line, direction, mean);
    for (int backtracks = 0;; ++backtracks) {
      trial.nodes = line.nodes;
      trial.nodes.middleRows(1, direction.rows()) += share * direction;
      std::swap(trial.memo, line.memo);
      co_await probe.measure(trial);
      std::swap(trial.memo, line.memo);
      gain = trial.gradient.allFinite() ? 1 - energy(trial) / before : std::nan("");

      if (gain > -1e-4 * share * slope) break;
      // No step down gains anything that counts: the line rests on a crease, or rounding hides the rest.
      if (-share * slope < least_gain / 4 && std::isfinite(gain)) co_return {Status::converged, least_gain};
      if (backtracks == max_backtracks) co_return {Status::iteration_limit, expected};
      const double vertex = share * slope / (2 * (gain + share * slope));  // Of the parabola through what is known.
      share *= std::isfinite(vertex) ? std::clamp(vertex, 0.1, 0.5) : 0.25;
    }
    std::swap(trial.memo, line.memo);
    std::swap(trial, line);
    if (experience != nullptr && gain > least_gain && gain < 6 * least_gain)
      known.slow_steps = std::max(known.slow_steps, ++slow_steps);
    preconditioner = Preconditioner(mean, line);
    curves_down = !history.add(share * direction, freedom.gradient(line) - gradient, guess) && gain > 1e-3 * least_gain;
  }
  co_return {Status::iteration_limit, gain};
}

}  // namespace geodesica

#include "geodesica/geodesic/local/relax.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "geodesica/geodesic/local/arc_length.h"
#include "geodesica/geodesic/local/preconditioner.h"
#include "geodesica/manifold/curve.h"

namespace geodesica {
namespace {

/// A step must gain this share of what its slope promises (Nocedal and Wright, section 3.1).
constexpr double sufficient_gain = 1e-4;
/// A segment that grows by its own extent can hide about its shortfall again. A spring this many times as stiff takes
/// that gain away once the segment has grown by a fifth.
constexpr double grip = 10;
/// Polishing ends after this many steps: at a crease, gains never get as small as it asks.
constexpr Index most_polishing_steps = 50;

/// How each segment changes when the inner nodes move.
Matrix changes_of(const Matrix& moves) {
  Matrix changes = Matrix::Zero(moves.rows() + 1, moves.cols());
  changes.topRows(moves.rows()) = moves;
  changes.bottomRows(moves.rows()) -= moves;
  return changes;
}

/// ½·Σ spring·(extent − ρ·first extent)², with the best ρ. It is 0 while the nodes keep their relative spacing.
class SpacingPenalty {
 public:
  SpacingPenalty(Vector extents, Vector springs) : first_(std::move(extents)), springs_(std::move(springs)) {}

  /// Gives the value, and adds the gradient in the inner nodes.
  double add(const Matrix& steps, const Vector& extents, Matrix& gradient) const {
    const Vector weights = springs_.cwiseProduct(first_);
    const Vector stretches = extents - weights.dot(extents) / weights.dot(first_) * first_;
    const Vector forces = springs_.cwiseProduct(stretches);
    const Matrix pulls = forces.cwiseQuotient(extents.cwiseMax(1e-300)).asDiagonal() * steps;
    gradient += pulls.topRows(gradient.rows()) - pulls.bottomRows(gradient.rows());
    return forces.dot(stretches) / 2;
  }

 private:
  Vector first_;
  Vector springs_;
};

/// What later steps will gain, from the `values` after each step so far. If the last third of the steps gained r times
/// what the third before them did, a geometric series leaves r / (1 − r) times their gain. That factor is kept between
/// 0.5 and 3: on the accuracy benchmark, creased decoders gain in bursts that no series foresees.
double remaining_gain(const std::vector<double>& values) {
  const auto third = [](Index steps) { return static_cast<Index>(std::ceil(0.34 * static_cast<double>(steps))); };
  const Index last = std::ssize(values) - 1;
  const Index middle = last - third(last);
  const Index first = middle - third(middle);
  const double recent = values[middle] - values[last];
  const double previous = values[first] - values[middle];
  return first == middle ? recent
                         : recent * std::clamp(recent / std::max(previous - recent, 1e-300), 0.5, longest_series);
}

/// The largest share of a step, up to 1, that changes no segment by more than its own extent, so that no node leaps
/// over a ridge. A segment of next to no extent does not hold the others back.
double trusted_share(const Matrix& changes, const Vector& extents) {
  return std::min(1.0, ((extents.array() + 0.03 * extents.mean()) / changes.rowwise().norm().array()).minCoeff());
}

}  // namespace

// A step is interpolated, which bends the line only at the old nodes; so those alone feel the change.
void RelaxationMemory::split(const std::vector<bool>& chosen) {
  std::vector<Index> parents;
  for (Index i = 0; i < std::ssize(chosen); ++i) parents.insert(parents.end(), chosen[i] ? 2 : 1, i);
  shortfalls = Vector(shortfalls(parents));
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

Task<double> relax(Probe& probe, Polyline& line, const ConstantMetric& mean, RelaxationGoal goal,
                   RelaxationMemory& memory) {
  const Index inner = line.segments() - 1;
  if (line.nodes.cols() == 1 || chord_sum(line) == 0) co_return 0;
  // All vectors below are whitened by the mean metric.
  Matrix steps = mean.whiten(differences(line.nodes));
  Vector extents = steps.rowwise().norm();
  Preconditioner preconditioner(extents, line.energies.cwiseSqrt(), goal.least_pace);
  Vector springs = preconditioner.springs();
  if (memory.shortfalls.size() > 0)
    springs.array() += grip * memory.shortfalls.array() / (extents.array() + 1e-9 * extents.mean());
  const SpacingPenalty spacing(extents, std::move(springs));
  const QuasiNewton::Guess guess = [&](const Matrix& rows) { return preconditioner.solve(rows); };
  const auto gradient_of = [&](const Polyline& measured) -> Matrix {
    return mean.whiten_covectors(measured.gradient.middleRows(1, inner)) / 2;
  };
  Matrix gradient = gradient_of(line);
  std::vector<double> values{chord_sum(line)};
  Polyline trial{.weights = line.weights, .balances = true, .draft = line.draft};
  bool curves_down = false;
  for (;;) {
    const double value = values.back();
    const Matrix direction = memory.history.descent(gradient, guess);
    const double slope = -std::abs(dot(gradient, direction));
    if (!std::isfinite(slope)) co_return value;
    const Index taken = std::ssize(values) - 1;
    const double left = std::min(remaining_gain(values) - slope, value);
    const double last_gain = taken > 0 ? values[taken - 1] - value : 0;
    const bool polished = taken >= most_polishing_steps || std::max(-slope, last_gain) <= 2 * goal.polish * value;
    // A line that is a geodesic already has no steps to take.
    const bool tried = taken >= goal.steps || left <= 0.01 * goal.left * value;
    if (left <= goal.left * value && polished && tried && !curves_down) co_return left;
    if (probe.measured() >= goal.budget) co_return left;
    if (values[0] - value > goal.most * values[0]) co_return std::max(left, values[0] - value);

    const Matrix changes = changes_of(direction);
    double share = trusted_share(changes, extents);
    const Matrix moves = mean.unwhiten(direction);
    Matrix next_gradient;
    for (;;) {
      trial.nodes = line.nodes;
      trial.nodes.middleRows(1, inner) += share * moves;
      std::swap(trial.memo, line.memo);
      co_await probe.measure(trial);
      std::swap(trial.memo, line.memo);
      const Matrix moved = steps + share * changes;
      extents = moved.rowwise().norm();
      next_gradient = gradient_of(trial);
      const double next = chord_sum(trial) + spacing.add(moved, extents, next_gradient);
      const double gain = next_gradient.allFinite() ? value - next : std::nan("");
      if (gain > -sufficient_gain * share * slope) {
        values.push_back(next);
        steps = moved;
        break;
      }
      // No step down gains anything that counts: the line rests on a crease, or rounding hides the rest.
      if (-share * slope < std::min(goal.left / 20, goal.polish / 4) * value)
        co_return std::min(left, goal.left * value);
      const double vertex = share * slope / (2 * (gain + share * slope));  // Of the parabola through what is known.
      share *= std::isfinite(vertex) ? std::clamp(vertex, 0.1, 0.5) : 0.25;
    }
    std::swap(trial.memo, line.memo);
    std::swap(trial, line);
    preconditioner = Preconditioner(extents, line.energies.cwiseSqrt(), goal.least_pace);
    // Beside a saddle the gains are small but growing.
    curves_down = !memory.history.add(share * direction, next_gradient - gradient, guess) &&
                  value - values.back() > 1e-3 * goal.left * value;
    gradient = std::move(next_gradient);
  }
}

}  // namespace geodesica

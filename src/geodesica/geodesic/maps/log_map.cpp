#include "geodesica/geodesic/maps/log_map.h"

#include "geodesica/geodesic/maps/exp_map.h"

namespace geodesica {
namespace {

constexpr int max_shots = 12;

/// The rotation in the plane of two vectors that turns the first towards the second.
Matrix rotation(const RowVector& from, const RowVector& to) {
  const RowVector middle = (from.normalized() + to.normalized()).normalized();
  const Index dim = from.size();
  Matrix result = Matrix::Identity(dim, dim) - 2 * middle.transpose().lazyProduct(middle);
  result -= 2 * Vector(result * to.normalized().transpose()).lazyProduct(to.normalized());
  return result;
}

/// A path may begin with a hook that is too short to matter to its length, and so is left by relaxation. The segment
/// then reaches past it, to four times its size.
Matrix first_segment(const Geodesic& path, const TangentSpace& start) {
  const Matrix nodes = relaxed_nodes(path);
  const auto reach = [&](Index k) { return start.norm(nodes.row(k) - nodes.row(0)); };
  double hook = 0;
  for (Index k = 1; k + 1 < nodes.rows() && reach(k) <= SolverOptions().tolerance * path.length(); ++k) {
    if (start.lower(nodes.row(k) - nodes.row(k - 1)).dot(nodes.row(k + 1) - nodes.row(k)) < 0) hook = reach(k);
  }
  Index last = 1;
  while (last + 1 < nodes.rows() && reach(last) < 4 * hook) ++last;
  return nodes({Index{0}, last}, Eigen::all);
}

}  // namespace

Task<Geodesic> directed_path(Oracle& oracle, const SolverCall& call, RowVector a, RowVector b) {
  PathProblem problem{std::move(a), std::move(b)};
  const Geodesic path = co_await shortest_path(oracle, call, problem);
  if (!can_follow(path)) co_return path;
  const double tolerance = call.options.tolerance;
  const SolverOptions tighter{.tolerance = std::max(tolerance / 5, 2e-5)};
  const SolverCall polishing{call.context, tighter};
  problem.earlier.push_back(path.nodes);
  // An angle θ lengthens a path by θ²/2.
  problem.polish = std::max(tolerance * tolerance / 50, 2e-7);
  Geodesic finer = co_await shortest_path(oracle, polishing, std::move(problem));
  finer.status = path.status;
  co_return finer.length() <= path.length() + path.error.total() ? finer : path;
}

Task<RowVector> first_velocity(Oracle& oracle, const Geodesic& path, const TangentSpace& start) {
  const Matrix first = first_segment(path, start);
  Polyline line{first, Vector::Ones(1), true, true};
  line.rounding = 0;
  co_await oracle.measure(line);
  const RowVector step = first.row(1) - first.row(0);
  const RowVector momentum = -line.gradient.row(0) * (std::sqrt(line.energies[0]) / 2);
  const RowVector velocity = line.rounding > too_noisy ? step : start.raise(momentum, step);
  const double speed = start.norm(velocity);
  co_return speed > 0 ? RowVector(velocity * (path.length() / speed))
                      : RowVector(path.nodes.bottomRows(1) - path.nodes.row(0));
}

Task<Answer> log_map(Oracle& oracle, const SolverCall& call, RowVector a, RowVector b) {
  const Geodesic path = co_await directed_path(oracle, call, a, b);
  const double length = path.length();
  const TangentSpace start = co_await TangentSpace::at(oracle, a);
  const TangentSpace goal = co_await TangentSpace::at(oracle, b);
  if (is_undefined(path.status)) co_return undefined_answer(a.size(), path.status);
  if (!start.defined() || !goal.defined()) co_return undefined_answer(a.size());
  RowVector velocity = co_await first_velocity(oracle, path, start);

  const double allowed = call.options.tolerance * length;
  Answer best{velocity, length, Status::iteration_limit};
  // Broyden's method in orthonormal frames. In flat space, a miss times `inverse` is the change that mends it.
  Matrix inverse;
  RowVector best_miss;
  double reach = 0.2 * length;
  for (int shots = 0; shots < max_shots; ++shots) {
    const Shot shot = co_await exp_map(oracle, a, start, velocity, call.options.tolerance);
    double error = HUGE_VAL;
    if (shot.end.status != Status::not_finite) {
      error = co_await near_distance(oracle, shot.end.value, b);
      const RowVector miss = goal.components(b - shot.end.value);
      if (inverse.size() == 0) {
        inverse = rotation(goal.components(shot.velocity), start.components(velocity));
        best_miss = miss;
      } else if (const RowVector change = best_miss - miss; change.squaredNorm() > 0) {
        inverse += change.transpose().lazyProduct(start.components(velocity - best.value) - change * inverse) /
                   change.squaredNorm();
      }
      // A hit by a geodesic of another length is no shortest path.
      if ((shots == 0 || error < best.error) &&
          std::abs(start.norm(velocity) - length) <= allowed + path.error.total()) {
        best = {velocity, error, error <= allowed ? shot.end.status : Status::iteration_limit};
        best_miss = miss;
      }
    }
    if (inverse.size() == 0 || best.error <= allowed / 2 || shot.exhausted) break;
    if (error != best.error) reach = start.norm(velocity - best.value) / 2;
    const RowVector step = best_miss * inverse;
    velocity = best.value + std::min(1.0, reach / step.norm()) * start.vectors(step);
    const double speed = start.norm(velocity);
    velocity *= std::clamp(speed, length - allowed / 2, length + allowed / 2) / speed;
  }
  best.status = std::max(best.status, path.status);
  co_return best;
}

}  // namespace geodesica

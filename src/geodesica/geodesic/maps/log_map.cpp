#include "geodesica/geodesic/maps/log_map.h"

#include "geodesica/geodesic/local/descent.h"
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

}  // namespace

Task<Geodesic> directed_path(Probe& probe, const Job& job, RowVector a, RowVector b) {
  Geodesic path = co_await shortest_path(probe, job, std::move(a), std::move(b));
  // A path that came from the tangent map is too short for chords.
  if (path.status != Status::converged || path.error.quadrature == 0) co_return path;
  const double tolerance = job.options.tolerance;
  SolverContext::Aids aids = co_await job.context.aids(probe, path.nodes);
  // An angle θ lengthens a path by θ²/2.
  Descent descent({path.nodes}, path.length(), std::move(aids), Descent::Origin::near,
                  std::max(tolerance * tolerance / 50, 2e-7));
  Geodesic finer =
      co_await descent.finish(probe, std::max(tolerance / 5, 2e-5), probe.measured() + row_budget(tolerance));
  finer.status = path.status;
  co_return finer.length() <= path.length() + path.error.total() ? finer : path;
}

Task<RowVector> first_velocity(Probe& probe, const Geodesic& path, const TangentSpace& start) {
  Polyline line{path.nodes.topRows(2), Vector::Ones(1), true, true};
  line.rounding = 0;
  co_await probe.measure(line);
  const RowVector step = path.nodes.row(1) - path.nodes.row(0);
  const RowVector momentum = -line.gradient.row(0) * (std::sqrt(line.energies[0]) / 2);
  const RowVector velocity = line.rounding > too_noisy ? step : start.raise(momentum, step);
  const double speed = start.norm(velocity);
  co_return speed > 0 ? RowVector(velocity * (path.length() / speed))
                      : RowVector(path.nodes.bottomRows(1) - path.nodes.row(0));
}

Task<Answer> log_map(Probe& probe, const Job& job, RowVector a, RowVector b) {
  const Geodesic path = co_await directed_path(probe, job, a, b);
  const double length = path.length();
  const TangentSpace start = co_await TangentSpace::at(probe, a);
  const TangentSpace goal = co_await TangentSpace::at(probe, b);
  if (path.status == Status::not_finite || !start.defined() || !goal.defined()) co_return undefined_answer(a.size());
  RowVector velocity = co_await first_velocity(probe, path, start);

  const double allowed = job.options.tolerance * length;
  Answer best{velocity, length, Status::iteration_limit};
  // Broyden's method in orthonormal frames. In flat space, a miss times `inverse` is the change that mends it.
  Matrix inverse;
  RowVector best_miss;
  double reach = 0.2 * length;
  for (int shots = 0; shots < max_shots; ++shots) {
    const Shot shot = co_await exp_map(probe, a, start, velocity, job.options.tolerance);
    double error = HUGE_VAL;
    if (shot.end.status != Status::not_finite) {
      error = co_await near_distance(probe, shot.end.value, b);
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

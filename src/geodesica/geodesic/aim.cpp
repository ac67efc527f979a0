#include "geodesica/geodesic/aim.h"

#include "geodesica/geodesic/relax.h"
#include "geodesica/geodesic/shoot.h"
#include "geodesica/geodesic/shorten.h"

namespace geodesica {
namespace {

constexpr int max_shots = 12;

Polyline with_own_weights(const Path& path) {
  return {path.points, (path.steps.array() + 1e-6 * path.steps.mean()).inverse()};
}

/// The rotation in the plane of two vectors that turns the first towards the second.
Matrix rotation(const RowVector& from, const RowVector& to) {
  const RowVector middle = (from.normalized() + to.normalized()).normalized();
  const Index dim = from.size();
  Matrix result = Matrix::Identity(dim, dim) - 2 * middle.transpose().lazyProduct(middle);
  result -= 2 * Vector(result * to.normalized().transpose()).lazyProduct(to.normalized());
  return result;
}

}  // namespace

Task<Path> tighten(Probe& probe, const Job& job, Path path) {
  if (path.status != Status::converged || path.length == 0 || path.error < 1e-9 * path.length) co_return path;
  const double tolerance = job.options.tolerance;
  const std::shared_ptr<const MeanMetric> mean = co_await job.atlas.mean_metric(probe, path.points);
  Path finer = co_await shorten(probe, with_own_weights(path), *mean, Motion::free, std::max(tolerance / 10, 2e-5),
                                job.deadline);
  if (!(finer.length <= path.length + path.error)) co_return path;
  Polyline line = with_own_weights(finer);
  co_await probe.measure(line);
  co_await relax(probe, line, *mean, Motion::free, std::max(tolerance * tolerance / 50, 2e-7), job.deadline);
  co_return {line.nodes, finer.steps, finer.length, finer.error, path.status};
}

Task<RowVector> first_velocity(Probe& probe, const Path& path, const TangentSpace& start) {
  Polyline line{path.points.topRows(2), Vector::Constant(1, 0.5), true, false};
  line.rounding = 0;
  co_await probe.measure(line);
  const RowVector step = path.points.row(1) - path.points.row(0);
  const RowVector velocity = line.rounding > 1e-3 ? step : start.raise(-line.gradient.row(0), step);
  const double speed = start.norm(velocity);
  co_return speed > 0 ? RowVector(velocity * (path.length / speed))
                      : RowVector(path.points.bottomRows(1) - path.points.row(0));
}

Task<Answer> aim(Probe& probe, const Job& job, RowVector a, RowVector b) {
  Path path = co_await connect(probe, job, a, b);
  path = co_await tighten(probe, job, std::move(path));
  const TangentSpace start = co_await TangentSpace::at(probe, a);
  const TangentSpace goal = co_await TangentSpace::at(probe, b);
  if (path.status == Status::not_finite || !start.defined() || !goal.defined()) co_return undefined_answer(a.size());
  RowVector velocity = co_await first_velocity(probe, path, start);

  const double allowed = job.options.tolerance * path.length;
  Answer best{velocity, path.length, Status::iteration_limit};
  // Broyden's method in orthonormal frames. In flat space, a miss times `inverse` is the change that mends it.
  Matrix inverse;
  RowVector best_miss;
  double reach = 0.2 * path.length;
  for (int shots = 0; shots < max_shots && !job.deadline.passed(); ++shots) {
    const Shot shot = co_await shoot(probe, a, start, velocity, job.options.tolerance, job.deadline);
    double error = HUGE_VAL;
    if (shot.end.status != Status::not_finite) {
      error = co_await gap(probe, shot.end.value, b);
      const RowVector miss = goal.components(b - shot.end.value);
      if (inverse.size() == 0) {
        inverse = rotation(goal.components(shot.velocity), start.components(velocity));
        best_miss = miss;
      } else if (const RowVector change = best_miss - miss; change.squaredNorm() > 0) {
        inverse += change.transpose().lazyProduct(start.components(velocity - best.value) - change * inverse) /
                   change.squaredNorm();
      }
      // A hit by a geodesic of another length is no shortest path.
      if ((shots == 0 || error < best.error) && std::abs(start.norm(velocity) - path.length) <= allowed + path.error) {
        best = {velocity, error, error <= allowed ? shot.end.status : Status::iteration_limit};
        best_miss = miss;
      }
    }
    if (inverse.size() == 0 || best.error <= allowed / 2 || shot.exhausted) break;
    if (error != best.error) reach = start.norm(velocity - best.value) / 2;
    const RowVector step = best_miss * inverse;
    velocity = best.value + std::min(1.0, reach / step.norm()) * start.vectors(step);
    const double length = start.norm(velocity);
    velocity *= std::clamp(length, path.length - allowed / 2, path.length + allowed / 2) / length;
  }
  if (best.status != Status::converged && job.deadline.passed()) best.status = Status::time_limit;
  best.status = std::max(best.status, path.status);
  co_return best;
}

}  // namespace geodesica

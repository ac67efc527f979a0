#include "geodesica/manifold/manifold.h"

#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/manifold/legs.h"

namespace geodesica {
namespace {

/// The tether's part of the length that the solver minimized.
double tether_length(const Path& path) {
  return path.length * path.details.tether_share / (1 - path.details.tether_share);
}

void extend(Path& path, const Path& next) {
  PathDetails& details = path.details;
  if (details.route == PathDetails::Route::formula) details.route = next.details.route;
  details.ending = std::max(details.ending, next.details.ending);
  details.starts += next.details.starts;
  details.passes += next.details.passes;
  const double tether = tether_length(path) + tether_length(next);
  details.tether_share = tether > 0 ? tether / (tether + path.length + next.length) : 0;
  path.points = stack_rows(path.points, next.points.bottomRows(next.steps.size()));
  path.steps = stack_rows(path.steps, next.steps);
  path.length += next.length;
  path.error += next.error;
  path.reach = std::max(path.reach, next.reach);
  path.status = std::max(path.status, next.status);
}

}  // namespace

void Manifold::require(ConstMatrixView points, std::string_view name) const {
  require_points(points, coordinates(), name);
}

std::vector<Path> Manifold::paths_beside(ConstMatrixView from, ConstMatrixView to, std::span<const Matrix> initial,
                                         const SolverOptions& options) const {
  require_curves(initial, from.rows());
  return paths(from, to, options);
}

Scalars Manifold::distance(ConstMatrixView from, ConstMatrixView to, const SolverOptions& options) const {
  Scalars result{Vector(from.rows()), Vector(from.rows())};
  for (Index i = 0; const Path& path : paths(from, to, options)) {
    result.values[i] = path.length;
    result.errors[i++] = path.error;
    result.status.push_back(path.status);
  }
  return result;
}

void Manifold::require_pairs(ConstMatrixView from, ConstMatrixView to, const SolverOptions& options) const {
  require(from, "the starts");
  require(to, "the ends");
  if (from.rows() != to.rows()) throw InputError("{} starts but {} ends; give as many of each", from.rows(), to.rows());
  validate(options);
}

void Manifold::require_curves(std::span<const Matrix> curves, Index pairs) const {
  if (std::ssize(curves) != pairs)
    throw InputError("{} initial curve(s) but {} pair(s); give one curve for each pair", curves.size(), pairs);
  for (Index i = 0; const Matrix& curve : curves) {
    const std::string name = fmt::format("initial curve {}", i++);
    require(curve, name);
    if (curve.rows() < 2) throw InputError("{} has {} point(s); give at least its two ends", name, curve.rows());
  }
}

void Manifold::require_vectors(ConstMatrixView points, ConstMatrixView vectors) const {
  require(points, "the points");
  require_points(vectors, coordinates(), "the vectors");
  if (points.rows() != vectors.rows()) {
    throw InputError("{} points but {} vectors; give as many of each", points.rows(), vectors.rows());
  }
}

void Manifold::require_surface() const {
  if (dim() != 2) throw InputError("the space has {} dimension(s); Gaussian curvature is for spaces with 2", dim());
}

void validate(const SolverOptions& options) {
  if (!(options.tolerance >= 1e-6 && options.tolerance <= 0.5)) {
    throw InputError("the tolerance is {}; choose one from 1e-6 to 0.5", options.tolerance);
  }
  if (!(options.time_limit >= 0)) throw InputError("the time limit is {}; give 0 or more seconds", options.time_limit);
}

std::vector<Path> paths_via(const Manifold& manifold, ConstMatrixView from, ConstMatrixView waypoints,
                            ConstMatrixView to, const SolverOptions& options) {
  return join_legs(manifold, from, waypoints, to,
                   [&](ConstMatrixView a, ConstMatrixView b) { return manifold.paths(a, b, options); });
}

std::vector<Path> join_legs(const Manifold& manifold, ConstMatrixView from, ConstMatrixView waypoints,
                            ConstMatrixView to,
                            const std::function<std::vector<Path>(ConstMatrixView, ConstMatrixView)>& solve) {
  if (waypoints.rows() == 0) return solve(from, to);
  manifold.require(from, "the starts");
  manifold.require(waypoints, "the waypoints");
  manifold.require(to, "the ends");
  // One batch: the first legs, the legs that all pairs share, and the last legs.
  const Index count = from.rows();
  const Index shared = waypoints.rows() - 1;
  std::vector<Path> legs =
      solve(stack_rows(stack_rows(from, waypoints.topRows(shared)), waypoints.bottomRows(1).replicate(count, 1)),
            stack_rows(stack_rows(waypoints.topRows(1).replicate(count, 1), waypoints.bottomRows(shared)), to));
  for (Index i = 0; i < count; ++i) {
    for (Index leg = 0; leg < shared; ++leg) extend(legs[i], legs[count + leg]);
    extend(legs[i], legs[count + shared + i]);
  }
  legs.resize(count);
  return legs;
}

}  // namespace geodesica

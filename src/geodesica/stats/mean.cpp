#include "geodesica/stats/mean.h"

#include <algorithm>

#include "geodesica/core/algebra.h"
#include "geodesica/core/deadline.h"
#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/stats/step.h"

namespace geodesica {
namespace {

constexpr int max_steps = 100;

Vector shares_of(const Matrix& points, const Vector& weights) {
  if (points.rows() == 0) throw InputError("there are no points; give at least one");
  if (weights.size() == 0) return Vector::Constant(points.rows(), 1 / static_cast<double>(points.rows()));
  if (weights.size() != points.rows())
    throw InputError("{} weights for {} points; give one for each", weights.size(), points.rows());
  if (!weights.allFinite() || weights.minCoeff() < 0 || weights.sum() == 0)
    throw InputError("a weight is negative, or all are 0; give weights of 0 or more");
  return weights / weights.sum();
}

/// Among some of the points, and their average in the chart around the best of those.
RowVector most_central(const Manifold& manifold, const Matrix& points, const Vector& shares) {
  const std::vector<Index> some = thin_out(index_range(0, points.rows()), 96);
  const Matrix judges = points(some, Eigen::all);
  const auto best = [&](const Matrix& candidates) -> RowVector {
    const Vector variances = manifold.rough_distances(candidates, judges).cwiseAbs2() * Vector(shares(some));
    Index least = 0;
    nan_to(HUGE_VAL, variances).minCoeff(&least);
    return candidates.row(least);
  };
  const RowVector medoid = best(spread_rows(points, 16));
  const std::unique_ptr<Chart> chart = manifold.chart(medoid);
  const Matrix average = chart->points(shares.transpose() * chart->coordinates(points));
  return average.allFinite() ? best(stack_rows(medoid, average)) : medoid;
}

struct State {
  RowVector point;
  double variance;
  RowVector pull;  ///< The mean velocity: half the variance's gradient, downhill.
  double noise;    ///< The mean error of the lengths.
  Status status;
};

}  // namespace

Mean frechet_mean(const Manifold& manifold, const Matrix& all_points, const MeanOptions& options) {
  manifold.require(all_points, "the points");
  validate(options.solver);
  const Vector all_shares = shares_of(all_points, options.weights);
  std::vector<Index> counted = index_range(0, all_points.rows());
  std::erase_if(counted, [&](Index i) { return all_shares[i] == 0; });
  const Matrix points = all_points(counted, Eigen::all);
  const Vector shares = all_shares(counted);
  if ((points.rowwise() - points.row(0)).isZero(0)) return {points.row(0), 0, 0, Status::converged};

  const Deadline deadline(options.solver.time_limit);
  const std::unique_ptr<Fan> fan = manifold.fan(points, options.solver);
  const auto look = [&](const RowVector& point) -> State {
    if (!point.allFinite()) return {point, std::nan(""), {}, 0, Status::not_finite};
    const Spokes spokes = fan->from(point);
    return {point, shares.dot(spokes.lengths.values.cwiseAbs2()), shares.transpose() * spokes.components,
            shares.dot(spokes.lengths.errors), std::ranges::max(spokes.lengths.status)};
  };
  State state = look(options.start.size() > 0 ? options.start : most_central(manifold, points, shares));
  if (state.status == Status::not_finite)
    return {state.point * std::nan(""), std::nan(""), std::nan(""), Status::not_finite};

  double share = 1;
  double error = state.pull.norm();
  const auto allowed = [&] { return options.solver.tolerance * std::sqrt(state.variance); };
  // Exact lengths allow an exact mean.
  const auto goal = [&] { return std::min(allowed() / 2, std::max(1e-7 * allowed(), state.noise)); };
  for (int step = 0; step < max_steps && error > goal() && !deadline.passed(); ++step) {
    State next = look(stats::step_from(manifold, state.point, state.pull, share));
    // Near the minimum the variance hardly changes, and the pull decides.
    const double blur = 0.2 * state.noise * std::sqrt(state.variance) + 1e-14 * state.variance;
    if (next.status != Status::not_finite &&
        (next.variance < state.variance - blur ||
         (next.variance < state.variance + blur && next.pull.norm() < state.pull.norm()))) {
      // The secant step along the pull (Barzilai and Borwein, 1988).
      const double shrinkage = 1 - next.pull.dot(state.pull) / state.pull.squaredNorm();
      share = std::min(4.0, share / std::clamp(shrinkage, 0.5, 2.0));
      state = std::move(next);
      error = std::max(share, 1.0) * state.pull.norm();
    } else {
      // The minimum along the pull is nearer than the step that failed.
      error = share * state.pull.norm();
      share /= 2;
    }
  }
  const Status own = error <= allowed()  ? Status::converged
                     : deadline.passed() ? Status::time_limit
                                         : Status::iteration_limit;
  return {state.point, state.variance, error, std::max(own, state.status)};
}

PrincipalGeodesics principal_geodesics(const Manifold& manifold, const Matrix& points, Index count,
                                       const MeanOptions& options) {
  if (count < 1 || count > manifold.dim())
    throw InputError("{} components in {} dimension(s); ask for 1 to {}", count, manifold.dim(), manifold.dim());
  const Mean mean = frechet_mean(manifold, points, options);
  if (mean.status == Status::not_finite)
    throw InputError("the metric is not defined on a path to some point; remove the points that 'distances' reports");
  const Spokes spokes = manifold.fan(points, options.solver)->from(mean.point);
  const Spectrum axes = spectrum(
      product(spokes.components.transpose(), shares_of(points, options.weights).asDiagonal() * spokes.components));
  return {mean,
          product(axes.vectors.topRows(count), manifold.frame(mean.point)),
          axes.values.head(count).cwiseMax(0),
          {product(spokes.components, axes.vectors.topRows(count).transpose()), spokes.lengths.errors,
           spokes.lengths.status}};
}

}  // namespace geodesica

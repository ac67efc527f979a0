#include "geodesica/stats/mean.h"

#include <algorithm>

#include "geodesica/core/algebra.h"
#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/stats/mean_search.h"

namespace geodesica {
namespace {

Vector shares_of(const Matrix& points, const Vector& weights) {
  if (points.rows() == 0) throw InputError("there are no points; give at least one");
  if (weights.size() == 0) return Vector::Constant(points.rows(), 1 / static_cast<double>(points.rows()));
  if (weights.size() != points.rows())
    throw InputError("{} weights for {} points; give one for each", weights.size(), points.rows());
  if (!weights.allFinite() || weights.minCoeff() < 0 || weights.sum() == 0)
    throw InputError("a weight is negative, or all are 0; give weights of 0 or more");
  const Vector scaled = weights / weights.maxCoeff();  // Their own sum may overflow.
  return scaled / scaled.sum();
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

}  // namespace

Mean frechet_mean(const Manifold& manifold, const Matrix& all_points, const MeanOptions& options) {
  manifold.require(all_points, "the points");
  validate(options.solver);
  const Vector all_shares = shares_of(all_points, options.weights);
  std::vector<Index> counted = index_range(0, all_points.rows());
  std::erase_if(counted, [&](Index i) { return all_shares[i] == 0; });
  const Matrix points = all_points(counted, Eigen::all);
  const Vector shares = all_shares(counted);
  const Watchdog watchdog(options.solver.time_limit, options.solver.progress);
  RowVector start = options.start;
  if (start.size() == 0 && !in_time([&] { start = most_central(manifold, points, shares); }))
    start.setConstant(points.cols(), std::nan(""));
  return stats::search_mean(manifold, points, shares, start, options.solver, true);
}

PrincipalGeodesics principal_geodesics(const Manifold& manifold, const Matrix& points, Index count,
                                       const MeanOptions& options) {
  if (count < 1 || count > manifold.dim())
    throw InputError("{} components in {} dimension(s); ask for 1 to {}", count, manifold.dim(), manifold.dim());
  const Watchdog watchdog(options.solver.time_limit, options.solver.progress);
  Mean mean = frechet_mean(manifold, points, options);
  if (is_undefined(mean.status))
    throw InputError("the metric is not defined on a path to some point; remove the points that 'distances' reports");
  Spokes spokes;
  Matrix frame;
  if (!in_time([&] {
        spokes = manifold.fan(points, options.solver)->from(mean.point);
        Watchdog::check();
        frame = manifold.frame(mean.point);
      })) {
    const Vector unknown = Vector::Constant(count, std::nan(""));
    mean.status = Status::time_limit;
    return {mean,
            unknown.replicate(1, points.cols()),
            unknown,
            {unknown.transpose().replicate(points.rows(), 1), Vector::Constant(points.rows(), std::nan("")),
             std::vector(points.rows(), Status::time_limit)}};
  }
  const Spectrum axes = spectrum(
      product(spokes.components.transpose(), shares_of(points, options.weights).asDiagonal() * spokes.components));
  return {mean,
          product(axes.vectors.topRows(count), frame),
          axes.values.head(count).cwiseMax(0),
          {product(spokes.components, axes.vectors.topRows(count).transpose()), spokes.lengths.errors,
           spokes.lengths.status}};
}

}  // namespace geodesica

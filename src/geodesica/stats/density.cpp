#include "geodesica/stats/density.h"

#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/core/watchdog.h"

namespace geodesica {
namespace {

/// A point whose rough distance puts its kernel under exp(−kernel_reach) of the largest is left out. Even if that
/// distance is half as long again as the true one, the kernel is under 1e-4 of the largest.
constexpr double kernel_reach = 21;

Scalars sum_kernels(const Manifold& manifold, const Matrix& queries, const Matrix& points, double bandwidth,
                    const SolverOptions& options) {
  const Matrix rough = (manifold.rough_distances(queries, points) / bandwidth).cwiseAbs2() / 2;
  std::vector<Index> starts;
  std::vector<Index> ends;
  for (Index i = 0; i < rough.rows(); ++i) {
    // Far from all points, the rough distances share most of their error.
    const double least = rough.row(i).minCoeff();
    const double limit = least + std::min(1.25 * least, kernel_reach) + kernel_reach;
    // Past this, even the largest kernel is 0 in float64.
    for (Index j = 0; j < points.rows() && !(least > 1700 && std::isfinite(least)); ++j) {
      if (rough(i, j) > limit) continue;
      starts.push_back(i);
      ends.push_back(j);
    }
  }
  const Scalars found = manifold.distance(queries(starts, Eigen::all), points(ends, Eigen::all), options);
  Scalars sums{Vector::Zero(queries.rows()), Vector::Zero(queries.rows()),
               std::vector(queries.rows(), Status::converged)};
  for (Index k = 0; k < found.values.size(); ++k) {
    const double ratio = found.values[k] / bandwidth;
    const double kernel = std::exp(-ratio * ratio / 2);
    sums.values[starts[k]] += kernel;
    sums.errors[starts[k]] += kernel * ratio * found.errors[k] / bandwidth;
    sums.status[starts[k]] = std::max(sums.status[starts[k]], found.status[k]);
  }
  return sums;
}

}  // namespace

Scalars kernel_density(const Manifold& manifold, const Matrix& queries, const Matrix& points, double bandwidth,
                       const SolverOptions& options) {
  manifold.require(queries, "the queries");
  manifold.require(points, "the points");
  validate(options);
  if (!(bandwidth > 0 && std::isfinite(bandwidth)))
    throw InputError("the bandwidth is {}; give one above 0", bandwidth);
  if (points.rows() == 0) throw InputError("there are no points; give at least one");
  Watchdog watchdog(options.time_limit, options.progress);
  const Vector unknown = Vector::Constant(queries.rows(), std::nan(""));
  Scalars result{unknown, unknown, std::vector(queries.rows(), Status::time_limit)};
  const Index block = std::clamp<Index>(65536 / points.rows(), 1, 256);
  for (Index first = 0; first < queries.rows() && !Watchdog::expired(); first += block) {
    const Index rows = std::min(block, queries.rows() - first);
    watchdog.report(first, queries.rows());
    in_time([&] {
      const Scalars sums = sum_kernels(manifold, queries.middleRows(first, rows), points, bandwidth,
                                       {.tolerance = options.tolerance, .start = options.start});
      result.values.segment(first, rows) = sums.values;
      result.errors.segment(first, rows) = sums.errors;
      std::ranges::copy(sums.status, result.status.begin() + first);
    });
  }
  return result;
}

double typical_bandwidth(const Manifold& manifold, const Matrix& points) {
  const Matrix rough = manifold.rough_distances(spread_rows(points, 32), spread_rows(points, 1024));
  Vector reaches(rough.rows());
  for (Index i = 0; i < rough.rows(); ++i)
    reaches[i] = quantile(nan_to(HUGE_VAL, rough.row(i)), 1 / std::sqrt(points.rows()));
  const double bandwidth = median(reaches);
  if (!(bandwidth > 0 && std::isfinite(bandwidth))) throw InputError("the points show no bandwidth; give one");
  return bandwidth;
}

}  // namespace geodesica

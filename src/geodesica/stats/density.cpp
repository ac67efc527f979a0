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
                    const DensityOptions& options) {
  const Matrix rough = (manifold.rough_distances(queries, points) / bandwidth).cwiseAbs2() / 2;
  std::vector<Index> starts;
  std::vector<Index> ends;
  for (Index i = 0; i < rough.rows(); ++i) {
    // Far from all points, the rough distances share most of their error.
    const double least = rough.row(i).minCoeff();
    const double limit = least + std::min(1.25 * least, kernel_reach + 0.1 * least) + kernel_reach;
    // Past this, even the largest kernel is 0 in float64.
    if (!options.log && least > 1700 && std::isfinite(least)) continue;
    for (Index j = 0; j < points.rows(); ++j) {
      if (rough(i, j) > limit) continue;
      starts.push_back(i);
      ends.push_back(j);
    }
  }
  const Scalars found = manifold.distance(queries(starts, Eigen::all), points(ends, Eigen::all),
                                          {.tolerance = options.solver.tolerance, .start = options.solver.start});
  const Vector exponents = (found.values / bandwidth).cwiseAbs2() / 2;
  // Kernels are summed as multiples of each query's largest, exp(−shift).
  Vector shifts = Vector::Constant(queries.rows(), options.log ? std::numeric_limits<double>::max() : 0);
  for (Index k = 0; k < exponents.size(); ++k) shifts[starts[k]] = std::min(shifts[starts[k]], exponents[k]);
  Scalars sums{Vector::Zero(queries.rows()), Vector::Zero(queries.rows()),
               std::vector(queries.rows(), Status::converged)};
  for (Index k = 0; k < exponents.size(); ++k) {
    const Index i = starts[k];
    const double kernel = std::exp(shifts[i] - exponents[k]);
    sums.values[i] += kernel;
    sums.errors[i] += kernel * found.values[k] / bandwidth * found.errors[k] / bandwidth;
    sums.status[i] = std::max(sums.status[i], found.status[k]);
  }
  for (Index i = 0; i < queries.rows() && options.log; ++i) {
    sums.errors[i] /= sums.values[i];
    sums.values[i] = std::log(sums.values[i]) - shifts[i];
    if (!std::isfinite(sums.values[i]) && sums.status[i] == Status::converged) sums.status[i] = Status::not_finite;
  }
  return sums;
}

}  // namespace

Density estimate_density(const Manifold& manifold, const Matrix& queries, const Matrix& points,
                         const DensityOptions& options) {
  manifold.require(queries, "the queries");
  manifold.require(points, "the points");
  validate(options.solver);
  const Vector unknown = Vector::Constant(queries.rows(), std::nan(""));
  Density result{{unknown, unknown, std::vector(queries.rows(), Status::time_limit)},
                 options.bandwidth.value_or(std::nan(""))};
  if (options.bandwidth && !(result.bandwidth > 0 && std::isfinite(result.bandwidth)))
    throw InputError("the bandwidth is {}; give one above 0", result.bandwidth);
  if (points.rows() == 0) throw InputError("there are no points; give at least one");
  Watchdog watchdog(options.solver.time_limit, options.solver.progress);
  in_time([&] {
    if (!options.bandwidth) result.bandwidth = typical_bandwidth(manifold, points);
    const Index block = std::clamp<Index>(65536 / points.rows(), 1, 256);
    for (Index first = 0; first < queries.rows() && !Watchdog::expired(); first += block) {
      const Index rows = std::min(block, queries.rows() - first);
      watchdog.report(first, queries.rows());
      const Scalars sums = sum_kernels(manifold, queries.middleRows(first, rows), points, result.bandwidth, options);
      result.sums.values.segment(first, rows) = sums.values;
      result.sums.errors.segment(first, rows) = sums.errors;
      std::ranges::copy(sums.status, result.sums.status.begin() + first);
    }
  });
  return result;
}

Scalars kernel_density(const Manifold& manifold, const Matrix& queries, const Matrix& points, double bandwidth,
                       const SolverOptions& options) {
  return estimate_density(manifold, queries, points, {options, bandwidth}).sums;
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

#include "geodesica/stats/density.h"

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/nearest_list.h"
#include "geodesica/core/parallel.h"
#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/stats/kernel_sum.h"

namespace geodesica {
namespace {

/// In bandwidths. Past this, even the largest kernel is 0 in float64.
constexpr double vanishing_distance = 58;

/// The sums are logarithms, and their errors are shares.
Scalars exact_sums(const Matrix& distances) {
  const Index count = distances.rows();
  Scalars sums{Vector(count), Vector::Zero(count), std::vector(count, Status::converged)};
  parallel_for(count, [&](Index i) {
    const Eigen::ArrayXd exponents = distances.row(i).array().square() / 2;
    const double least = exponents.minCoeff();
    sums.values[i] = std::log((least - exponents).exp().sum()) - least;
  });
  return sums;
}

/// The same from the paths that each `KernelSum` asks for.
Scalars sampled_sums(const Manifold& manifold, const Matrix& queries, const Matrix& points, double bandwidth,
                     const DensityOptions& options, const Progress& progress) {
  Matrix guesses = manifold.least_distances(queries, points);
  bool are_bounds = guesses.size() > 0;
  if (!are_bounds) guesses = manifold.rough_distances(queries, points);
  guesses /= bandwidth;
  const Index count = queries.rows();
  Scalars sums{Vector::Constant(count, -HUGE_VAL), Vector::Zero(count), std::vector(count, Status::converged)};
  std::vector<Index> open = index_range(0, count);
  std::erase_if(open, [&](Index i) {
    const double least = guesses.row(i).minCoeff();
    return !options.log && least > vanishing_distance && std::isfinite(least);
  });
  std::vector<std::optional<KernelSum>> states(count);
  parallel_for(std::ssize(open), [&](Index k) { states[open[k]].emplace(guesses.row(open[k])); });
  // Each round counts as half of what is left.
  for (double left = 1; !open.empty(); left /= 2) {
    std::vector<Index> starts;
    std::vector<Index> ends;
    for (const Index i : open) {
      std::ranges::copy(states[i].value().wanted(), std::back_inserter(ends));
      starts.resize(ends.size(), i);
    }
    const Progress report = [&](Index done, Index total) {
      constexpr Index steps = 1 << 20;
      progress(std::lround(steps * (1 - left + left / 2 * static_cast<double>(done) / static_cast<double>(total))),
               steps);
    };
    const Scalars found =
        manifold.distance(queries(starts, Eigen::all), points(ends, Eigen::all),
                          {.tolerance = options.solver.tolerance, .start = options.solver.start, .progress = report});
    for (Index k = 0; k < std::ssize(ends); ++k)
      states[starts[k]].value().record(ends[k], found.values[k] / bandwidth, found.errors[k] / bandwidth,
                                       found.status[k]);
    std::erase_if(open, [&](Index i) {
      KernelSum& state = states[i].value();
      const bool is_done = state.conclude(options.solver.tolerance);
      std::tie(sums.values[i], sums.errors[i], sums.status[i]) = std::tie(state.log_sum, state.error, state.status);
      if (!is_done && Watchdog::expired()) sums.status[i] = Status::time_limit;
      return is_done || sums.status[i] == Status::time_limit;
    });
    if (!std::exchange(are_bounds, false) || open.empty()) continue;
    // Where the bounds are too loose, a distance lies about halfway from them to the rough one.
    const Matrix rough = manifold.rough_distances(queries(open, Eigen::all), points) / bandwidth;
    for (Index k = 0; const Index i : open)
      states[i].value().guess(guesses.row(i).cwiseProduct(rough.row(k++)).cwiseSqrt());
  }
  return sums;
}

/// The rough distance that the `share` of the points lies within. `least` bounds the distances from below,
/// so that only the nearest need be measured.
double rough_reach(const Manifold& manifold, const RowVector& center, const Matrix& points, const RowVector& least,
                   double share) {
  NearestList list(points.rows());
  for (Index j = 0; j < points.rows(); ++j) list.offer(least[j], j);
  const std::vector<NearestList::Entry> order = list.sorted();
  RowVector rough = RowVector::Constant(points.rows(), HUGE_VAL);
  for (Index first = 0, end = std::lround(share * static_cast<double>(points.rows())) + 8;;
       first = std::exchange(end, 2 * end)) {
    end = std::min(end, points.rows());
    std::vector<Index> some;
    for (Index k = first; k < end; ++k) some.push_back(order[k].index);
    rough(some) = nan_to(HUGE_VAL, manifold.rough_distances(center, points(some, Eigen::all)));
    const double reach = quantile(rough, share);
    if (end == points.rows() || reach <= order[end].distance) return reach;
  }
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
    const Index block = std::clamp<Index>((Index{1} << 21) / points.rows(), 1, 256);
    // Few queries count in hundredths, since each may take long.
    const Index steps = queries.rows() < 1000 ? 100 : 1;
    for (Index first = 0; first < queries.rows() && !Watchdog::expired(); first += block) {
      const Index rows = std::min(block, queries.rows() - first);
      const Progress report = [&](Index done, Index total) {
        watchdog.report(steps * first + steps * rows * done / total, steps * queries.rows());
      };
      report(0, 1);
      const Matrix some = queries.middleRows(first, rows);
      const Scalars logs = manifold.is_closed_form()
                               ? exact_sums(manifold.rough_distances(some, points) / result.bandwidth)
                               : sampled_sums(manifold, some, points, result.bandwidth, options, report);
      for (Index i = 0; i < rows; ++i) {
        const double value = options.log ? logs.values[i] : std::exp(logs.values[i]);
        result.sums.values[first + i] = value;
        result.sums.errors[first + i] = logs.errors[i] * (options.log ? 1 : value);
        result.sums.status[first + i] =
            logs.status[i] == Status::converged && !std::isfinite(value) ? Status::not_finite : logs.status[i];
      }
    }
  });
  return result;
}

Scalars kernel_density(const Manifold& manifold, const Matrix& queries, const Matrix& points, double bandwidth,
                       const SolverOptions& options) {
  return estimate_density(manifold, queries, points, {options, bandwidth}).sums;
}

double typical_bandwidth(const Manifold& manifold, const Matrix& points) {
  const Matrix centers = spread_rows(points, 32);
  const Matrix others = spread_rows(points, 1024);
  const double share = 1 / std::sqrt(points.rows());
  const Matrix least = manifold.least_distances(centers, others);
  const Matrix rough = least.size() > 0 ? Matrix() : manifold.rough_distances(centers, others);
  Vector reaches(centers.rows());
  for (Index i = 0; i < centers.rows(); ++i) {
    reaches[i] = least.size() > 0 ? rough_reach(manifold, centers.row(i), others, least.row(i), share)
                                  : quantile(nan_to(HUGE_VAL, rough.row(i)), share);
  }
  const double bandwidth = median(reaches);
  if (!(bandwidth > 0 && std::isfinite(bandwidth))) throw InputError("the points show no bandwidth; give one");
  return bandwidth;
}

}  // namespace geodesica

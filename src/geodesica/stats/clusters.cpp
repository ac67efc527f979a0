#include "geodesica/stats/clusters.h"

#include <algorithm>
#include <numeric>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/fitting/kmeans.h"
#include "geodesica/stats/distances.h"
#include "geodesica/stats/mean_search.h"

namespace geodesica {
namespace {

constexpr int max_lloyd_rounds = 100;
/// Exact distances settle only once no point changes sides, which takes hundreds of cheap rounds without clear
/// clusters.
constexpr int max_flat_rounds = 10'000;
/// A centre whose rough distance is this many times the least is not the nearest.
constexpr double rough_margin = 2;
/// Fewer points than this do not show how wrong rough distances can be, and have few enough pairs to solve them all.
constexpr Index fewest_rough = 50;
/// The members of a cluster that are tried as its medoid with true distances.
constexpr size_t medoid_rivals = 5;

void require_clusters(const Manifold& manifold, const Matrix& points, Index count) {
  manifold.require(points, "the points");
  require_cluster_count(count, points.rows());
}

/// Makes the best swap that each point offers, until none lowers the sum of costs. Gives that sum.
double swap_medoids(const Matrix& costs, std::vector<Index>& medoids) {
  const Index n = costs.rows();
  Eigen::ArrayXd first(n);
  Eigen::ArrayXd second(n);
  std::vector<Index> owners(n);
  const auto survey = [&] {
    for (Index i = 0; i < n; ++i) {
      Vector own = costs(medoids, i);
      first[i] = own.minCoeff(&owners[i]);
      own[owners[i]] = HUGE_VAL;
      second[i] = own.minCoeff();
    }
  };
  survey();
  for (Index candidate = 0, idle = 0; idle < n; candidate = (candidate + 1) % n, ++idle) {
    Vector losses = Vector::Zero(std::ssize(medoids));
    double gain = 0;
    for (Index i = 0; i < n; ++i) {
      const double kept = std::min(costs(candidate, i), first[i]);
      gain += first[i] - kept;
      losses[owners[i]] += std::min(costs(candidate, i), second[i]) - kept;
    }
    Index dropped = 0;
    if (gain - losses.minCoeff(&dropped) <= 1e-12 * first.sum()) continue;
    medoids[dropped] = candidate;
    survey();
    idle = 0;
  }
  return first.sum();
}

/// Points that no path joins are very far apart.
Matrix finite_costs(const Matrix& costs) {
  const double far = 1e3 * costs.array().isFinite().select(costs, 0).maxCoeff() + 1e-300;
  return costs.array().isFinite().select(costs, far);
}

std::vector<Index> best_medoids(Matrix costs, Index count, Random& random) {
  costs = finite_costs(costs);
  std::vector<Index> best;
  double least = HUGE_VAL;
  for (int attempt = 0; attempt < 3; ++attempt) {
    std::vector<Index> medoids = fitting::choose_seeds(
        costs.rows(), count, random, [&](const std::vector<Index>& rows) -> Matrix { return costs(rows, Eigen::all); });
    if (std::ssize(medoids) < count)
      throw InputError("only {} of the points differ; ask for that many clusters at most", medoids.size());
    if (const double cost = swap_medoids(costs, medoids); cost < least)
      std::tie(least, best) = std::pair(cost, medoids);
  }
  return best;
}

/// What is known before any path is solved.
Clustering unassigned(const Matrix& points, const Matrix& centers) {
  const Vector unknown = Vector::Constant(points.rows(), std::nan(""));
  return {centers,
          std::vector<Index>(points.rows(), -1),
          {unknown, unknown, std::vector(points.rows(), Status::time_limit)},
          std::vector(centers.rows(), Status::time_limit)};
}

Clustering without_centers(const Matrix& points, Index count) {
  return unassigned(points, Matrix::Constant(count, points.cols(), std::nan("")));
}

/// Solves the paths from the centres `starts` to the points `ends`, and keeps each point's shortest.
void try_centers(const Manifold& manifold, const Matrix& points, const std::vector<Index>& starts,
                 const std::vector<Index>& ends, const SolverOptions& options, Clustering& result) {
  const Scalars all = manifold.distance(result.centers(starts, Eigen::all), points(ends, Eigen::all), options);
  auto& [lengths, errors, status] = result.distances;
  for (Index pair = 0; pair < all.values.size(); ++pair) {
    const Index i = ends[pair];
    if (all.values[pair] >= lengths[i] || (std::isnan(all.values[pair]) && std::isfinite(lengths[i]))) continue;
    if (std::isfinite(all.values[pair])) result.members[i] = starts[pair];
    std::tie(lengths[i], errors[i], status[i]) = std::tuple(all.values[pair], all.errors[pair], all.status[pair]);
  }
  // A path that did not converge casts doubt on its point, unless it is too long to matter even with its error.
  for (Index pair = 0; pair < all.values.size(); ++pair) {
    const Index i = ends[pair];
    if (!is_undefined(all.status[pair]) && !(all.values[pair] - all.errors[pair] > lengths[i]))
      status[i] = std::max(status[i], all.status[pair]);
  }
}

/// Solves the paths from `rows` points to the centres that may be their nearest: first to the one that roughly is.
void assign_block(const Manifold& manifold, const Matrix& points, Index first, Index rows, const SolverOptions& options,
                  Clustering& result) {
  const Matrix rough = nan_to(HUGE_VAL, manifold.rough_distances(result.centers, points.middleRows(first, rows)));
  std::vector<Index> nearest(rows);
  Eigen::ArrayXd least(rows);
  for (Index i = 0; i < rows; ++i) least[i] = rough.col(i).minCoeff(&nearest[i]);
  if (manifold.is_closed_form() && least.allFinite()) {
    std::ranges::copy(nearest, result.members.begin() + first);
    result.distances.values.segment(first, rows) = least;
    result.distances.errors.segment(first, rows).setZero();
    std::fill_n(result.distances.status.begin() + first, rows, Status::converged);
    return;
  }
  try_centers(manifold, points, nearest, index_range(first, first + rows), options, result);

  // Those paths show by what factor rough distances overstate at most. For other centres its square is allowed.
  const auto found = result.distances.values.segment(first, rows).array();
  const double overstated = std::max(nan_to(1, least / found).maxCoeff(), 1.0);
  std::vector<Index> starts;
  std::vector<Index> ends;
  for (Index i = 0; i < rows; ++i) {
    const double shown = rows < fewest_rough ? HUGE_VAL : overstated * overstated * found[i];
    for (Index k = 0; k < rough.rows(); ++k) {
      if (k == nearest[i] || rough(k, i) > std::fmin(shown, rough_margin * least[i])) continue;
      starts.push_back(k);
      ends.push_back(first + i);
    }
  }
  const std::vector before(result.distances.status.begin() + first, result.distances.status.begin() + first + rows);
  try_centers(manifold, points, starts, ends, options, result);
  for (Index i = 0; i < rows; ++i) {
    Status& status = result.distances.status[first + i];
    if (!is_undefined(before[i])) status = std::max(status, before[i]);
  }
}

/// Replaces each medoid by the member of its cluster with the least sum of true distances to the others, among those
/// whose `rough` sums are least. Gives how each choice ended.
std::vector<Status> refine_medoids(const Manifold& manifold, const Matrix& points, const Matrix& rough,
                                   const SolverOptions& options, std::vector<Index>& medoids) {
  std::vector<std::vector<Index>> clusters(medoids.size());
  for (Index i = 0, k = 0; i < points.rows(); ++i) {
    nan_to(HUGE_VAL, Vector(rough(medoids, i))).minCoeff(&k);
    clusters[k].push_back(i);
  }
  std::vector<Status> status(medoids.size(), Status::converged);
  for (size_t k = 0; k < medoids.size(); ++k) {
    if (clusters[k].empty()) continue;
    const Vector sums = finite_costs(rough(clusters[k], clusters[k])).rowwise().sum();
    std::vector<Index> rivals = index_range(0, sums.size());
    std::ranges::stable_sort(rivals, {}, [&](Index i) { return sums[i]; });
    rivals.resize(std::min(rivals.size(), medoid_rivals));
    const Matrix members = points(clusters[k], Eigen::all);
    const Distances found = distances(manifold, members(rivals, Eigen::all), members, {options});
    if (found.is_cut_short()) {
      status[k] = Status::time_limit;
      continue;
    }
    const Vector totals = finite_costs(found.values).rowwise().sum();
    Index best = 0;
    totals.minCoeff(&best);
    medoids[k] = clusters[k][rivals[best]];
    // A path that did not converge casts doubt on the choice, unless its rival loses even with that error.
    for (Index r = 0; r < totals.size(); ++r) {
      const auto paths = std::span(found.status).subspan(r * members.rows(), members.rows());
      if (std::ranges::count(paths, Status::iteration_limit) > 0 && (1 - found.errors[r]) * totals[r] <= totals[best])
        status[k] = Status::iteration_limit;
    }
  }
  return status;
}

}  // namespace

Clustering assign(const Manifold& manifold, const Matrix& points, const Matrix& centers, const SolverOptions& options) {
  const Watchdog watchdog(options.time_limit, options.progress);
  Clustering result = unassigned(points, centers);
  const Index block = std::max<Index>(1, 16384 / centers.rows());
  for (Index first = 0; first < points.rows(); first += block) {
    const Index rows = std::min(block, points.rows() - first);
    in_time([&] { assign_block(manifold, points, first, rows, options, result); });
  }
  if (std::ranges::count(result.distances.status, Status::time_limit) == 0)
    std::ranges::fill(result.status, Status::converged);
  return result;
}

Clustering kmeans(const Manifold& manifold, const Matrix& points, Index count, const ClusterOptions& options) {
  require_clusters(manifold, points, count);
  const Watchdog watchdog(options.solver.time_limit, options.solver.progress);
  Random random(options.seed);
  const Matrix sample =
      points(random.choose(std::max<Index>(manifold.dim() == 2 ? 256 : 96, 4 * count), points.rows()), Eigen::all);
  Matrix costs;
  if (!in_time([&] { costs = manifold.rough_distances(sample, sample); })) return without_centers(points, count);
  Matrix centers = sample(best_medoids(costs.cwiseAbs2(), count, random), Eigen::all);
  if (manifold.is_euclidean()) {
    in_time([&] {
      const Matrix settled = fitting::settle(points, centers, 0, max_flat_rounds).centers;
      if (settled.rows() == count) centers = settled;
    });
  }
  std::vector<Status> status(count, Status::converged);
  Clustering before;
  bool verified = false;
  for (int round = 0;; ++round) {
    Clustering now = assign(manifold, points, centers, options.solver);
    if (Watchdog::expired()) {
      if (round > 0) now = std::move(before);
      now.status.assign(count, Status::time_limit);
      return now;
    }
    // Points on a border may change sides for ever, by the error of their distances.
    const double tolerance = now.distances.errors.isZero(0) ? 0 : options.solver.tolerance;
    const bool settled = round > 0 && (now.members == before.members ||
                                       now.distances.values.squaredNorm() >=
                                           (1 - 0.01 * tolerance) * before.distances.values.squaredNorm());
    if ((settled && verified) || round == max_lloyd_rounds) {
      for (Index k = 0; k < count; ++k) {
        const bool whole = settled && verified && std::ranges::count(now.members, k) > 0;
        now.status[k] = std::max(status[k], whole ? Status::converged : Status::iteration_limit);
      }
      return now;
    }
    // Telling a minimum from a saddle costs more paths, so it waits until the clusters have settled.
    verified = settled;
    for (Index k = 0; k < count; ++k) {
      std::vector<Index> own = index_range(0, points.rows());
      std::erase_if(own, [&](Index i) { return now.members[i] != k || !std::isfinite(now.distances.values[i]); });
      if (own.empty()) continue;
      const Vector shares = Vector::Constant(std::ssize(own), 1 / static_cast<double>(own.size()));
      const Mean mean =
          stats::search_mean(manifold, points(own, Eigen::all), shares, centers.row(k), options.solver, verified);
      if (mean.point.allFinite()) centers.row(k) = mean.point;
      status[k] = mean.status;
    }
    before = std::move(now);
  }
}

Clustering kmedoids(const Manifold& manifold, const Matrix& points, Index count, const ClusterOptions& options) {
  require_clusters(manifold, points, count);
  const Watchdog watchdog(options.solver.time_limit, options.solver.progress);
  Random random(options.seed);
  const std::vector<Index> rows =
      random.choose(std::max<Index>(manifold.dim() <= 2 ? 1000 : 200, 4 * count), points.rows());
  const Matrix sample = points(rows, Eigen::all);
  const bool rough = sample.rows() >= fewest_rough;
  Matrix costs;
  const bool measured = in_time([&] {
    costs = rough ? manifold.rough_distances(sample, sample) : distances(manifold, sample, {options.solver}).values;
    Watchdog::check();
  });
  if (!measured) {
    Clustering result = without_centers(points, count);
    result.medoids.assign(count, -1);
    return result;
  }
  std::vector<Index> medoids = best_medoids(costs, count, random);
  const std::vector<Status> choices =
      rough ? refine_medoids(manifold, sample, costs, options.solver, medoids) : std::vector(count, Status::converged);
  for (Index& medoid : medoids) medoid = rows[medoid];
  Clustering result = assign(manifold, points, points(medoids, Eigen::all), options.solver);
  result.medoids = medoids;
  for (Index k = 0; k < count; ++k) result.status[k] = std::max(result.status[k], choices[k]);
  return result;
}

}  // namespace geodesica

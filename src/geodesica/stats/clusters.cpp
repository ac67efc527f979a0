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
/// A centre whose rough distance is this many times the least is not the nearest.
constexpr double rough_margin = 2;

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

std::vector<Index> best_medoids(Matrix costs, Index count, Random& random) {
  // Points that no path joins are very far apart.
  const double far = 1e3 * costs.array().isFinite().select(costs, 0).maxCoeff() + 1e-300;
  costs = costs.array().isFinite().select(costs, far);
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

/// What stands in for the geodesic distances once the time is up.
Matrix coordinate_distances(const Matrix& points) {
  Matrix distances(points.rows(), points.rows());
  for (Index i = 0; i < points.rows(); ++i) distances.row(i) = (points.rowwise() - points.row(i)).rowwise().norm();
  return distances;
}

/// Solves the paths from `rows` points to the centres that may be their nearest.
void assign_block(const Manifold& manifold, const Matrix& points, Index first, Index rows, const SolverOptions& options,
                  Clustering& result) {
  const Matrix rough = manifold.rough_distances(result.centers, points.middleRows(first, rows));
  std::vector<Index> starts;
  std::vector<Index> ends;
  for (Index i = 0; i < rows; ++i) {
    for (Index k = 0; k < rough.rows(); ++k) {
      if (rough(k, i) > rough_margin * rough.col(i).minCoeff()) continue;
      starts.push_back(k);
      ends.push_back(first + i);
    }
  }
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
    if (all.status[pair] != Status::not_finite && !(all.values[pair] - all.errors[pair] > lengths[i]))
      status[i] = std::max(status[i], all.status[pair]);
  }
}

}  // namespace

Clustering assign(const Manifold& manifold, const Matrix& points, const Matrix& centers, const SolverOptions& options) {
  const Watchdog watchdog(options.time_limit, options.progress);
  Clustering result{centers, std::vector<Index>(points.rows())};
  const Vector unknown = Vector::Constant(points.rows(), std::nan(""));
  result.distances = {unknown, unknown, std::vector(points.rows(), Status::time_limit)};
  result.status.resize(centers.rows());
  const Index block = std::max<Index>(1, 16384 / centers.rows());
  for (Index first = 0; first < points.rows(); first += block) {
    const Index rows = std::min(block, points.rows() - first);
    // A point that the time limit leaves unsolved goes by its coordinates.
    for (Index i = first; i < first + rows; ++i)
      (centers.rowwise() - points.row(i)).rowwise().squaredNorm().minCoeff(&result.members[i]);
    in_time([&] { assign_block(manifold, points, first, rows, options, result); });
  }
  if (std::ranges::count(result.distances.status, Status::time_limit) > 0)
    std::ranges::fill(result.status, Status::time_limit);
  return result;
}

Clustering kmeans(const Manifold& manifold, const Matrix& points, Index count, const ClusterOptions& options) {
  require_clusters(manifold, points, count);
  const Watchdog watchdog(options.solver.time_limit, options.solver.progress);
  Random random(options.seed);
  const Matrix sample =
      points(random.choose(std::max<Index>(manifold.dim() == 2 ? 256 : 96, 4 * count), points.rows()), Eigen::all);
  Matrix costs;
  if (!in_time([&] { costs = manifold.rough_distances(sample, sample); })) costs = coordinate_distances(sample);
  Matrix centers = sample(best_medoids(costs.cwiseAbs2(), count, random), Eigen::all);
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
  const Distances all = distances(manifold, sample, {options.solver});
  const bool late = std::ranges::count(all.status, Status::time_limit) > 0;
  std::vector<Index> medoids = best_medoids(late ? coordinate_distances(sample) : all.values, count, random);
  for (Index& medoid : medoids) medoid = rows[medoid];
  Clustering result = assign(manifold, points, points(medoids, Eigen::all), options.solver);
  result.medoids = medoids;
  if (late) result.status.assign(count, Status::time_limit);
  return result;
}

}  // namespace geodesica

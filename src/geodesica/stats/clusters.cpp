#include "geodesica/stats/clusters.h"

#include <algorithm>
#include <numeric>

#include "geodesica/core/deadline.h"
#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/fitting/kmeans.h"
#include "geodesica/stats/distances.h"
#include "geodesica/stats/mean.h"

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
  const double far = 1e3 * costs.array().isFinite().select(costs, 0).maxCoeff() + 1;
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

}  // namespace

Clustering assign(const Manifold& manifold, const Matrix& points, const Matrix& centers, const SolverOptions& options) {
  const Index count = centers.rows();
  Clustering result;
  result.centers = centers;
  result.members.resize(points.rows());
  result.distances = {Vector::Constant(points.rows(), std::nan("")), Vector(points.rows()),
                      std::vector(points.rows(), Status::not_finite)};
  result.status.resize(count);
  const Index block = std::max<Index>(1, 16384 / count);
  for (Index first = 0; first < points.rows(); first += block) {
    const Index rows = std::min(block, points.rows() - first);
    const Matrix rough = manifold.rough_distances(centers, points.middleRows(first, rows));
    std::vector<Index> starts;
    std::vector<Index> ends;
    for (Index i = 0; i < rows; ++i) {
      for (Index k = 0; k < count; ++k) {
        if (rough(k, i) > rough_margin * rough.col(i).minCoeff()) continue;
        starts.push_back(k);
        ends.push_back(first + i);
      }
    }
    const Scalars all = manifold.distance(centers(starts, Eigen::all), points(ends, Eigen::all), options);
    for (Index pair = 0; pair < all.values.size(); ++pair) {
      const Index i = ends[pair];
      if (all.values[pair] >= result.distances.values[i] ||
          (std::isnan(all.values[pair]) && std::isfinite(result.distances.values[i])))
        continue;
      std::tie(result.members[i], result.distances.values[i], result.distances.errors[i], result.distances.status[i]) =
          std::tuple(starts[pair], all.values[pair], all.errors[pair], all.status[pair]);
    }
  }
  return result;
}

Clustering kmeans(const Manifold& manifold, const Matrix& points, Index count, const ClusterOptions& options) {
  require_clusters(manifold, points, count);
  Random random(options.seed);
  const Matrix sample =
      points(random.choose(std::max<Index>(manifold.dim() == 2 ? 256 : 96, 4 * count), points.rows()), Eigen::all);
  Matrix centers =
      sample(best_medoids(manifold.rough_distances(sample, sample).cwiseAbs2(), count, random), Eigen::all);
  const Deadline deadline(options.solver.time_limit);
  std::vector<Status> status(count, Status::converged);
  Clustering before;
  for (int round = 0;; ++round) {
    Clustering now = assign(manifold, points, centers, options.solver);
    // Points on a border may change sides for ever, by the error of their distances.
    const double tolerance = now.distances.errors.isZero(0) ? 0 : options.solver.tolerance;
    const bool settled = round > 0 && (now.members == before.members ||
                                       now.distances.values.squaredNorm() >=
                                           (1 - 0.01 * tolerance) * before.distances.values.squaredNorm());
    if (settled || round == max_lloyd_rounds || deadline.passed()) {
      const Status own = settled ? Status::converged : deadline.passed() ? Status::time_limit : Status::iteration_limit;
      for (Index k = 0; k < count; ++k)
        now.status[k] = std::max(status[k], std::ranges::count(now.members, k) > 0 ? own : Status::iteration_limit);
      return now;
    }
    for (Index k = 0; k < count; ++k) {
      Vector weights(points.rows());
      for (Index i = 0; i < points.rows(); ++i)
        weights[i] = now.members[i] == k && std::isfinite(now.distances.values[i]) ? 1 : 0;
      if (weights.sum() == 0) continue;
      const Mean mean = frechet_mean(manifold, points, {options.solver, weights, centers.row(k)});
      if (mean.point.allFinite()) centers.row(k) = mean.point;
      status[k] = mean.status;
    }
    before = std::move(now);
  }
}

Clustering kmedoids(const Manifold& manifold, const Matrix& points, Index count, const ClusterOptions& options) {
  require_clusters(manifold, points, count);
  Random random(options.seed);
  const std::vector<Index> rows =
      random.choose(std::max<Index>(manifold.dim() <= 2 ? 1000 : 200, 4 * count), points.rows());
  const Distances all = distances(manifold, points(rows, Eigen::all), {options.solver});
  std::vector<Index> medoids = best_medoids(all.values, count, random);
  for (Index& medoid : medoids) medoid = rows[medoid];
  Clustering result = assign(manifold, points, points(medoids, Eigen::all), options.solver);
  result.medoids = medoids;
  if (std::ranges::count(all.status, Status::time_limit) > 0) result.status.assign(count, Status::time_limit);
  return result;
}

}  // namespace geodesica

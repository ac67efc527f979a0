#include "geodesica/fitting/kmeans.h"

#include <utility>

#include "geodesica/core/points.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/fitting/products.h"

namespace geodesica::fitting {
namespace {

constexpr int max_rounds = 40;

Clusters gather(ConstMatrixView points, std::vector<Index> members, Index count) {
  std::vector<Index> numbers(count, -1);
  count = 0;
  for (Index& member : members) member = numbers[member] < 0 ? numbers[member] = count++ : numbers[member];
  Clusters clusters{Matrix::Zero(count, points.cols()), std::move(members), Vector::Zero(count), Vector::Zero(count)};
  for (Index i = 0; i < points.rows(); ++i) {
    clusters.centers.row(clusters.members[i]) += points.row(i);
    ++clusters.sizes[clusters.members[i]];
  }
  clusters.centers.array().colwise() /= clusters.sizes.array();
  for (Index i = 0; i < points.rows(); ++i) {
    clusters.spreads[clusters.members[i]] += (points.row(i) - clusters.centers.row(clusters.members[i])).squaredNorm();
  }
  clusters.spreads = clusters.spreads.cwiseQuotient(clusters.sizes).cwiseSqrt();
  return clusters;
}

}  // namespace

std::vector<Index> choose_seeds(Index points, Index count, Random& random,
                                const std::function<Matrix(const std::vector<Index>&)>& squares) {
  std::vector<Index> seeds{random.below(points)};
  RowVector gaps = squares(seeds);
  std::vector<Index> candidates(4);
  while (std::ssize(seeds) < std::min(count, points) && gaps.sum() > 0) {
    for (Index& candidate : candidates) {
      double rest = random.uniform() * gaps.sum();
      for (candidate = 0; candidate + 1 < points && rest >= gaps[candidate];) rest -= gaps[candidate++];
    }
    const Matrix left = squares(candidates).cwiseMin(gaps.replicate(std::ssize(candidates), 1));
    Index best = 0;
    left.rowwise().sum().minCoeff(&best);
    seeds.push_back(candidates[best]);
    gaps = left.row(best);
  }
  return seeds;
}

Clusters kmeans(ConstMatrixView points, Index count, std::uint64_t seed) {
  Random random(seed);
  const Matrix sample = spread_rows(points, 32 * count);
  const std::vector<Index> seeds = choose_seeds(sample.rows(), count, random, [&](const std::vector<Index>& indices) {
    return Matrix(squared_distances(sample, sample(indices, Eigen::all)).transpose());
  });
  Clusters clusters{.centers = sample(seeds, Eigen::all)};
  double before = HUGE_VAL;
  for (int round = 0; round < max_rounds; ++round) {
    const IndexMatrix members = nearest(points, clusters.centers, 1).indices;
    clusters = gather(points, {members.data(), members.data() + members.size()}, clusters.centers.rows());
    const double cost = clusters.sizes.dot(clusters.spreads.cwiseAbs2());
    if (cost >= 0.999 * std::exchange(before, cost)) break;
  }
  return clusters;
}

}  // namespace geodesica::fitting

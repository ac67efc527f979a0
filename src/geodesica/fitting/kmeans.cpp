#include "geodesica/fitting/kmeans.h"

#include <utility>

#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/fitting/products.h"

namespace geodesica::fitting {
namespace {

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

/// A point keeps its centre until the centres have moved by its lead over the second nearest (Hamerly, 2010). So most
/// rounds measure few points, and move the centres by those that change sides.
class Lloyd {
 public:
  Lloyd(ConstMatrixView points, Matrix centers)
      : members(points.rows(), -1),
        points_(points),
        centers_(std::move(centers)),
        sizes_(Vector::Zero(centers_.rows())),
        drifts_(sizes_),
        leads_(Vector::Zero(points.rows())) {}

  /// Gives by how much it has changed the sum of squares, which is 0 before the first round.
  double round() {
    std::vector<Index> doubtful;
    for (Index i = 0; i < points_.rows(); ++i) {
      if (members[i] < 0 || leads_[i] <= drifts_[members[i]]) doubtful.push_back(i);
    }
    Matrix pulls = Matrix::Zero(centers_.rows(), centers_.cols());
    double change = 0;
    const size_t block = ceil_div(Index{1} << 16, centers_.rows());
    for (size_t first = 0; first < doubtful.size(); first += block)
      change += reassign(std::span(doubtful).subspan(first, std::min(block, doubtful.size() - first)), pulls);
    const Matrix steps = (sizes_.array() > 0).select(sizes_.cwiseInverse(), 0).asDiagonal() * pulls;
    centers_ += steps;
    const Vector shifts = steps.rowwise().norm();
    drifts_.array() += shifts.array() + shifts.maxCoeff();
    return change - sizes_.dot(shifts.cwiseAbs2());
  }

  std::vector<Index> members;

 private:
  /// `pulls` has the sum of each cluster's offsets from its centre.
  double reassign(std::span<const Index> rows, Matrix& pulls) {
    const Matrix distances = exact_distances(centers_, points_(rows, Eigen::all));
    Eigen::ArrayXd least = Eigen::ArrayXd::Constant(distances.cols(), HUGE_VAL);
    Eigen::ArrayXd second = least;
    for (const auto& row : distances.rowwise()) {
      second = second.min(least.max(row.transpose().array()));
      least = least.min(row.transpose().array());
    }
    double change = 0;
    for (Index j = 0; j < least.size(); ++j) {
      const Index i = rows[j];
      if (Index& own = members[i]; own < 0 || distances(own, j) > least[j]) {
        change += least[j] * least[j];
        if (own >= 0) {
          change -= distances(own, j) * distances(own, j);
          pulls.row(own) -= points_.row(i) - centers_.row(own);
          --sizes_[own];
        }
        distances.col(j).minCoeff(&own);
        pulls.row(own) += points_.row(i) - centers_.row(own);
        ++sizes_[own];
      }
      leads_[i] = second[j] - least[j] + drifts_[members[i]];
    }
    return change;
  }

  ConstMatrixView points_;
  Matrix centers_;
  Vector sizes_;
  Vector drifts_;  ///< The most that the moves so far can have taken from the lead of a cluster's point.
  Vector leads_;   ///< With the drift at the time of measuring added.
};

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

Clusters settle(ConstMatrixView points, Matrix centers, double least_gain, int max_rounds) {
  const Index count = centers.rows();
  Lloyd lloyd(points, std::move(centers));
  double cost = lloyd.round();
  for (int round = 1; round < max_rounds; ++round) {
    const double gain = -lloyd.round();
    if (gain <= least_gain * std::abs(cost)) break;
    cost -= gain;
  }
  return gather(points, std::move(lloyd.members), count);
}

Clusters kmeans(ConstMatrixView points, Index count, std::uint64_t seed) {
  Random random(seed);
  const Matrix sample = spread_rows(points, 32 * count);
  const std::vector<Index> seeds = choose_seeds(sample.rows(), count, random, [&](const std::vector<Index>& indices) {
    return Matrix(squared_distances(sample, sample(indices, Eigen::all)).transpose());
  });
  return settle(points, sample(seeds, Eigen::all), 1e-3, 40);
}

}  // namespace geodesica::fitting

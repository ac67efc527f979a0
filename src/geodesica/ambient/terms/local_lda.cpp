// A blend of local discriminant metrics, M = D⁻¹BD⁻¹ + epsilon·D⁻¹ (after Hastie and Tibshirani, 1996). B is the
// scatter between the classes near a centre, and D the diagonal of the scatter within them.

#include <algorithm>
#include <map>

#include "geodesica/ambient/blend.h"
#include "geodesica/core/algebra.h"

namespace geodesica::ambient {
namespace {

constexpr Index usual_neighbors = 50;

/// An axis that is nearly constant beside a centre counts as varying by a share of its overall variance, and one that
/// is constant everywhere by a share of the mean variance. Decoded codes lie on a surface, and their lack of variance
/// across it would turn the discriminant away from it. They get what real rows have, about alike on each axis.
RowVector variance_floors(const Matrix& points, bool are_decoded) {
  const RowVector variances = (points.rowwise() - RowVector(points.colwise().mean())).cwiseAbs2().colwise().mean();
  const double mean = variances.mean() > 0 ? variances.mean() : 1;
  if (are_decoded) return RowVector::Constant(variances.size(), 0.1 * mean);
  return 0.01 * variances.array() + 3e-3 * mean;
}

/// A fifth of the points, as in R's package dann, but not so many that they drown the smallest class.
Index wide_neighborhood(const std::vector<Index>& classes) {
  std::map<Index, Index> sizes;
  for (const Index number : classes) ++sizes[number];
  Index count = std::ssize(classes) / 5;
  for (const auto& [number, size] : sizes) count = std::min(count, size);
  return std::max(usual_neighbors, count);
}

LowRank discriminant(const Matrix& points, const std::vector<Index>& classes, const Vector& weights,
                     const RowVector& floors, double epsilon) {
  std::vector<Index> present = classes;
  std::ranges::sort(present);
  present.erase(std::unique(present.begin(), present.end()), present.end());
  const RowVector mean = weights.transpose() * points;
  Matrix between(present.size(), points.cols());
  RowVector within = RowVector::Zero(points.cols());
  for (Index c = 0; c < between.rows(); ++c) {
    Vector own = weights;
    for (Index i = 0; i < own.size(); ++i) own[i] *= classes[i] == present[c] ? 1 : 0;
    const RowVector center = own.transpose() * points / std::max(own.sum(), 1e-300);
    between.row(c) = std::sqrt(own.sum()) * (center - mean);
    within += own.transpose() * (points.rowwise() - center).cwiseAbs2();
  }
  const RowVector inverse = within.cwiseMax(floors).cwiseInverse();
  return {between * inverse.asDiagonal(), epsilon * inverse};
}

io::Settings fit_local_lda(const io::Settings& term, const TermData& term_data) {
  // Decoded classes have gaps between them, where a few neighbours see one class and leave a hole in its boundary.
  const bool are_decoded = term_data.decodes_sample(term);
  const Index rounds = term.integer("rounds", 1, 100, are_decoded ? 1 : 3);
  // Any higher, and a long way around a class costs as much as crossing its boundary twice.
  const double epsilon = term.positive("epsilon", 7e-4);
  return learn_blend(
      term, term_data, 200, [&](const RowVector& center, const Matrix& points, const std::vector<Index>& classes) {
        const Matrix offsets = points.rowwise() - center;
        const RowVector floors = variance_floors(points, are_decoded);
        const Index neighbors =
            term.integer("neighbors", 4, 10'000, are_decoded ? wide_neighborhood(classes) : usual_neighbors);
        LowRank metric{Matrix::Zero(1, points.cols()), RowVector::Ones(points.cols())};
        for (Index round = 0; round < rounds; ++round) {
          const Vector distances = (product(offsets, metric.factor.transpose()).rowwise().squaredNorm() +
                                    offsets.cwiseAbs2().lazyProduct(metric.diagonal.transpose()))
                                       .cwiseSqrt();
          const std::vector<Index> near = least(distances, neighbors);
          const Vector weights =
              (1 - (distances(near).array() / (1.001 * distances[near.back()] + 1e-300)).cube()).cube();
          std::vector<Index> labels(near.size());
          std::ranges::transform(near, labels.begin(), [&](Index i) { return classes[i]; });
          // Under a metric that is long across a boundary, the neighbours can all lie on one side of it.
          if (round > 0 && std::ranges::count(labels, labels[0]) == std::ssize(labels)) break;
          metric = discriminant(offsets(near, Eigen::all), labels, weights / weights.sum(), floors, epsilon);
        }
        return metric;
      });
}

}  // namespace

TermKind local_lda_kind() {
  return {"local_lda",
          {"data", "labels", "groups", "points", "centers", "clusters", "bandwidth", "neighbors", "rounds", "epsilon"},
          fit_local_lda,
          read_blend};
}

}  // namespace geodesica::ambient

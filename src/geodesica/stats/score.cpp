#include "geodesica/stats/score.h"

#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/fitting/products.h"

namespace geodesica {
namespace {

double share_among(const Matrix& points, const Matrix& set, Index neighbors) {
  const Eigen::RowVectorXd reaches = fitting::nearest(set, set, neighbors + 1).distances.col(neighbors).cwiseAbs2();
  constexpr Index block = 256;
  Index inside = 0;
  for (Index first = 0; first < points.rows(); first += block) {
    const Matrix squares =
        fitting::squared_distances(points.middleRows(first, std::min(block, points.rows() - first)), set);
    for (const auto& row : squares.rowwise()) inside += (row.array() <= reaches.array()).any() ? 1 : 0;
  }
  return static_cast<double>(inside) / static_cast<double>(points.rows());
}

}  // namespace

Score precision_recall(const Matrix& real, const Matrix& samples, Index neighbors) {
  require_points(real, real.cols(), "the real points");
  require_points(samples, real.cols(), "the samples");
  if (const Index fewer = std::min(real.rows(), samples.rows()); neighbors < 1 || neighbors >= fewer) {
    throw InputError("neighbour {} among {} points does not exist; give more points, or fewer neighbours", neighbors,
                     fewer);
  }
  return {share_among(samples, real, neighbors), share_among(real, samples, neighbors)};
}

}  // namespace geodesica

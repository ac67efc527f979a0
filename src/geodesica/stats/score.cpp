#include "geodesica/stats/score.h"

#include "geodesica/core/error.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/fitting/products.h"

namespace geodesica {
namespace {

double share_among(const Matrix& points, const Matrix& set, Index rank) {
  const Eigen::RowVectorXd reaches = fitting::nearest(set, set, rank + 1).distances.col(rank).cwiseAbs2();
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

Score precision_recall(const Matrix& real, const Matrix& samples, Index rank) {
  require_points(real, real.cols(), "the real points");
  require_points(samples, real.cols(), "the samples");
  if (const Index fewer = std::min(real.rows(), samples.rows()); rank < 1 || rank >= fewer) {
    throw InputError("neighbour {} among {} points does not exist; give more points, or a lower rank", rank, fewer);
  }
  return {share_among(samples, real, rank), share_among(real, samples, rank)};
}

}  // namespace geodesica

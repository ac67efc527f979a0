#include "geodesica/stats/score.h"

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/fitting/neighbors.h"

namespace geodesica {
namespace {

// With a further coordinate √(R² − radius²) for each centre and 0 for each point, a point lies in a ball if it is
// within R of that centre. So the nearest centres decide.
double share_among(const Matrix& points, const Matrix& set, Index neighbors) {
  constexpr Index tried = 4;  // Beyond the first, for ties that rounding decides.
  const Vector radii = fitting::nearest(set, set, neighbors + 1).distances.col(neighbors);
  Matrix centers(set.rows(), set.cols() + 1);
  centers << set, (std::pow(radii.maxCoeff(), 2) - radii.array().square()).max(0).sqrt();
  Matrix lifted(points.rows(), centers.cols());
  lifted << points, Vector::Zero(points.rows());
  const IndexMatrix near = fitting::nearest(lifted, centers, tried).indices;
  Index inside = 0;
  for (Index i = 0; i < points.rows(); ++i) {
    const auto holds = [&](Index j) { return (points.row(i) - set.row(j)).norm() <= radii[j]; };
    inside += std::ranges::any_of(near.row(i), holds) ? 1 : 0;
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

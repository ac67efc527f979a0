#include "geodesica/fitting/balls.h"

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/net/cpu/program.h"
#include "geodesica/net/graph/constants.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica::fitting {
namespace {

/// Along a curve, a point's four nearest lie within a third of its radius. There u = 1/9, and a soft minimum over twice
/// that evens out the dents between the balls.
constexpr double softness = 0.2;
/// ‖x‖² − 2x·c + ‖c‖² rounds by 2⁻²⁴·‖c‖². With a radius of this share of ‖c‖, that is 0.005 of u.
constexpr double least_radius = 1.0 / 300;
/// A centre stays within this share of the radius from its point, so that a lone point is in its own ball.
constexpr double most_shift = 0.6;

/// Adds balls on the points that lie in none, as wide as the nearest one.
void cover_the_rest(Balls& balls, ConstMatrixView points, Index most) {
  const Neighbors near = nearest(points, balls.centers, 1);
  const Vector radii = balls.radii(near.indices.col(0));
  std::vector<Index> missed = index_range(0, points.rows());
  std::erase_if(missed, [&](Index i) { return near.distances(i, 0) <= radii[i]; });
  std::vector<Index> added;
  for (const Index i : thin_out(missed, 4 * most)) {
    const auto covers = [&](Index j) { return (points.row(i) - points.row(j)).norm() <= most_shift * radii[j]; };
    if (std::ranges::none_of(added, covers)) added.push_back(i);
  }
  added = thin_out(added, most);
  balls = {stack_rows(balls.centers, points(added, Eigen::all)), stack_rows(balls.radii, radii(added))};
}

}  // namespace

net::Value Balls::remoteness(const net::Value& x) const {
  const RowVector middle = centers.colwise().mean();
  const Matrix offsets = centers.rowwise() - middle;
  const Vector rates = -1 / (softness * radii.array().square());
  Matrix weights(centers.rows(), centers.cols() + 1);
  weights << -2 * rates.asDiagonal() * offsets, rates;
  const net::Value moved = x - net::as_values(middle);
  const net::Value logs = net::dense(net::concatenate({moved, net::squared_norm(moved)}, 0), net::as_constant(weights),
                                     true, net::as_constant(rates.cwiseProduct(offsets.rowwise().squaredNorm())));
  return net::log_sum_exp(logs, {0}) * net::scalar(-softness);
}

// A fence like Tukey's. It is close along a curve, whose points are all about as remote, and farther in a cloud. Codes
// with few latents fill their region, and only his outer fence lies beyond the holes that chance leaves between them.
double Balls::edge_of(ConstMatrixView points, Index latents) const {
  const net::Value x = net::input({points.cols()});
  // Remoteness has no unit, and float32 has a narrow range.
  const double unit = radii.maxCoeff();
  const Balls scaled{(centers.rowwise() - centers.row(0)) / unit, radii / unit};
  const FloatMatrix inputs = ((points.rowwise() - centers.row(0)) / unit).cast<float>();
  const Vector own =
      as_rows(net::evaluate({{x}, {scaled.remoteness(x)}}, {inputs.data()}, points.rows())[0]).cast<double>();
  const double outer = quantile(own, 0.95);
  return outer + (latents > few_latents ? 1.5 : 3) * (outer - median(own));
}

Balls cover_by_balls(ConstMatrixView points, Index most_points) {
  const Matrix distinct = distinct_rows(points);
  const Matrix sample = spread_rows(distinct, most_points);
  const Index rank = std::clamp<Index>(sample.rows() / 4, 1, ball_neighbors);
  const Neighbors near = nearest(sample, sample, rank + 1);
  const Vector spacings = local_spacings(near);
  const RowVector middle = sample.colwise().mean();
  Balls balls{sample, spacings};
  std::vector<Index> chosen;
  std::vector<bool> covered(sample.rows());
  for (Index i = 0; i < sample.rows(); ++i) {
    if (covered[i]) continue;
    chosen.push_back(i);
    const auto members = near.indices.row(i).head(rank / 3 + 1);
    for (Index k = 0; k < members.size(); ++k) {
      if (near.distances(i, k) <= spacings[i]) covered[members[k]] = true;
    }
    const RowVector shift = sample(members, Eigen::all).colwise().mean() - sample.row(i);
    if (shift.norm() > 0) balls.centers.row(i) += std::min(1.0, most_shift * spacings[i] / shift.norm()) * shift;
    if (spacings[i] == 0) balls.radii[i] = 1;
  }
  balls = {balls.centers(chosen, Eigen::all), balls.radii(chosen)};
  if (sample.rows() < distinct.rows()) cover_the_rest(balls, distinct, most_points / 16);
  balls.radii = balls.radii.cwiseMax(least_radius * (balls.centers.rowwise() - middle).rowwise().norm());
  return balls;
}

}  // namespace geodesica::fitting

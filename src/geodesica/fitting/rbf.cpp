#include "geodesica/fitting/rbf.h"

#include "geodesica/core/algebra.h"
#include "geodesica/core/quantile.h"
#include "geodesica/fitting/kmeans.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/fitting/products.h"
#include "geodesica/net/graph/constants.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica::fitting {

Matrix Bumps::at(ConstMatrixView points) const {
  const RowVector rates = -0.5 / bandwidths.transpose().array().square();
  return (squared_distances(points, centers).array().rowwise() * rates.array()).max(-80).exp();
}

net::Value Bumps::logs(const net::Value& x) const {
  const Index count = centers.rows();
  const Index dim = centers.cols();
  const Vector rates = -0.5 / bandwidths.array().square();
  const RowVector middle = centers.colwise().mean();
  const Matrix offsets = centers.rowwise() - middle;
  // As a product, ‖x‖² − 2x·c + ‖c‖² is far faster, but its rounding grows with ‖c‖² / bandwidth².
  if (-rates.cwiseProduct(offsets.rowwise().squaredNorm()).minCoeff() > 500 && dim <= 64) {
    const net::Value steps = net::reshape(x, {dim, 1}) - net::as_constant(centers.transpose());
    return net::flatten(net::sum(steps * steps, {0})) * net::as_constant(rates, {count});
  }
  const net::Value moved = x - net::as_constant(middle, {dim});
  return net::dense(moved, net::as_constant(-2 * rates.asDiagonal() * offsets), true,
                    net::as_constant(rates.cwiseProduct(offsets.rowwise().squaredNorm()))) +
         net::dense(net::sum(moved * moved, {0}), net::as_constant(rates), true);
}

Bumps cover(ConstMatrixView points, Index count, std::uint64_t seed, double narrowest) {
  const Clusters clusters = kmeans(points, count, seed);
  // A cluster of few points has no spread to speak of.
  const double typical = median(clusters.spreads) > 0 ? median(clusters.spreads) : typical_spacing(points, 1) / 2;
  const Vector spreads = clusters.spreads.cwiseMax(0.6 * typical);
  const Vector gaps = nearest(clusters.centers, clusters.centers, 2).distances.rightCols(1);
  return {clusters.centers, (gaps / 2).cwiseMin(1.75 * spreads).cwiseMax(narrowest * spreads)};
}

Vector fit_to_one(const Matrix& features) {
  Matrix gram = product(features.transpose(), features);
  // The ridge shares the weight among overlapping bumps, so that no bump is dropped.
  gram.diagonal() *= 1.05;
  const Vector targets = features.colwise().sum();
  Vector weights = Vector::Zero(targets.size());
  for (int sweep = 0; sweep < 200; ++sweep) {
    for (Index k = 0; k < weights.size(); ++k) {
      if (gram(k, k) > 0) weights[k] = std::max(0.0, weights[k] + (targets[k] - gram.row(k).dot(weights)) / gram(k, k));
    }
  }
  return weights;
}

}  // namespace geodesica::fitting

#include "geodesica/fitting/gmm.h"

#include <numbers>
#include <utility>

#include "geodesica/core/algebra.h"
#include "geodesica/core/parallel.h"
#include "geodesica/fitting/kmeans.h"

namespace geodesica::fitting {

Matrix GaussianMixture::log_joint(ConstMatrixView points) const {
  Matrix logs(points.rows(), weights.size());
  parallel_for(weights.size(), [&](Index k) {
    const Matrix lower = cholesky(covariances[k]);
    const double normalizer = lower.diagonal().array().log().sum() +
                              0.5 * std::log(2 * std::numbers::pi) * static_cast<double>(points.cols());
    logs.col(k) = std::log(weights[k]) - normalizer -
                  0.5 * whiten(lower, points.rowwise() - means.row(k)).rowwise().squaredNorm().array();
  });
  return logs;
}

Vector log_sum_exp(const Matrix& logs) {
  const Vector tops = logs.rowwise().maxCoeff();
  return tops.array() + (logs.colwise() - tops).array().exp().rowwise().sum().log();
}

GaussianMixture fit_gmm(ConstMatrixView points, Index count, std::uint64_t seed, double ridge, int max_rounds) {
  const Clusters clusters = kmeans(points, count, seed);
  count = clusters.centers.rows();
  const double variance = clusters.sizes.dot(clusters.spreads.cwiseAbs2()) / static_cast<double>(points.size());
  Matrix shares = Matrix::Zero(points.rows(), count);
  for (Index i = 0; i < points.rows(); ++i) shares(i, clusters.members[i]) = 1;

  GaussianMixture mixture{Vector(count), clusters.centers, std::vector<Matrix>(count), Status::iteration_limit};
  double before = -HUGE_VAL;
  for (int round = 0; round < max_rounds && mixture.status != Status::converged; ++round) {
    parallel_for(count, [&](Index k) {
      const Vector share = shares.col(k).array() + 1e-100;
      mixture.weights[k] = share.mean();
      mixture.means.row(k) = share.transpose() * points / share.sum();
      const Matrix scaled = (share / share.sum()).cwiseSqrt().asDiagonal() * (points.rowwise() - mixture.means.row(k));
      mixture.covariances[k] = product(scaled.transpose(), scaled);
      mixture.covariances[k].diagonal().array() += ridge * (variance > 0 ? variance : 1);
    });
    const Matrix logs = mixture.log_joint(points);
    const Vector totals = log_sum_exp(logs);
    shares = (logs.colwise() - totals).array().max(-200).exp();
    if (totals.mean() - std::exchange(before, totals.mean()) < 1e-5) mixture.status = Status::converged;
  }
  return mixture;
}

}  // namespace geodesica::fitting

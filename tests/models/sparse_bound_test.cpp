#include "geodesica/models/sparse_bound.h"

#include <gtest/gtest.h>

#include <numbers>

#include "geodesica/core/algebra.h"
#include "geodesica/core/random.h"

namespace geodesica::models {
namespace {

TEST(SparseBound, TheGradientMatchesFiniteDifferences) {
  Random random(0);
  const Matrix rows = random.normals(20, 4);
  const Targets targets{rows, 6, rows.squaredNorm() + 3};
  const SparseProcess at{random.normals(20, 2), random.normals(5, 2), 0.3, 0.7};
  const SparseProcess way{random.normals(20, 2), random.normals(5, 2), -0.8, 1.1};
  const auto value = [&](double t) {
    return sparse_bound({at.codes + t * way.codes, at.inducing + t * way.inducing,
                         at.log_variance + t * way.log_variance, at.log_precision + t * way.log_precision},
                        targets)
        .value;
  };
  const SparseProcess g = sparse_bound(at, targets).gradient;
  EXPECT_NEAR((value(1e-5) - value(-1e-5)) / 2e-5,
              dot(g.codes, way.codes) + dot(g.inducing, way.inducing) + g.log_variance * way.log_variance +
                  g.log_precision * way.log_precision,
              1e-4);
}

TEST(SparseBound, IsTheLikelihoodWhenEveryCodeIsAnInducingPoint) {
  Random random(0);
  const Matrix rows = random.normals(6, 3);
  const Matrix codes = 2 * random.normals(6, 2);
  Matrix covariance = Matrix::Identity(6, 6);
  for (Index i = 0; i < 6; ++i)
    covariance.col(i).array() += ((codes.rowwise() - codes.row(i)).rowwise().squaredNorm() / -2).array().exp();
  const double likelihood = -(whiten(cholesky(covariance), rows.transpose()).squaredNorm() +
                              3 * std::log(determinant(covariance)) + 18 * std::log(2 * std::numbers::pi)) /
                            2;
  EXPECT_NEAR(sparse_bound({codes, codes, 0, 0}, {rows, 3, rows.squaredNorm()}).value, likelihood, 2e-3);
}

}  // namespace
}  // namespace geodesica::models

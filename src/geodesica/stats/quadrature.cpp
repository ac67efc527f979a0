#include "geodesica/stats/quadrature.h"

#include <numbers>

#include "geodesica/core/algebra.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/fitting/gmm.h"

namespace geodesica::stats {
namespace {

/// Standard normal rows: multiples of the roots of primes, modulo 1, through the Box-Muller map.
Matrix even_normals(Index count, Index dim, Random& random) {
  Matrix uniforms(count, dim + dim % 2);
  for (Index axis = 0, prime = 2; axis < uniforms.cols(); ++prime) {
    Index divisor = 2;
    while (prime % divisor != 0) ++divisor;
    if (divisor != prime) continue;
    const double shift = random.uniform();
    for (Index i = 0; i < count; ++i)
      uniforms(i, axis) = std::fmod(shift + static_cast<double>(i) * std::sqrt(prime), 1);
    ++axis;
  }
  for (Index pair = 0; pair < uniforms.size(); pair += 2) {
    double* const u = uniforms.data() + pair;
    const double radius = std::sqrt(-2 * std::log1p(-u[0]));
    std::tie(u[0], u[1]) =
        std::pair(radius * std::cos(2 * std::numbers::pi * u[1]), radius * std::sin(2 * std::numbers::pi * u[1]));
  }
  return uniforms.leftCols(dim);
}

}  // namespace

Moments::Moments(const Matrix& rows, const Vector& weights) {
  const Matrix counted = (weights.array() > 0).replicate(1, rows.cols()).select(rows, 0);
  const Vector shares = weights / weights.sum();
  mean = shares.transpose() * counted;
  second = product(counted.transpose(), shares.asDiagonal() * counted);
}

Quadrature::Quadrature(const Manifold& manifold, const RowVector& center, const Moments& where, double reach,
                       Index count, Random random) {
  const Index dim = manifold.dim();
  const Matrix covariance = where.covariance();
  const fitting::GaussianMixture proposal{Eigen::Vector2d(0.5, 0.5),
                                          where.mean.replicate(2, 1),
                                          {covariance, (1 + 4 / static_cast<double>(dim)) * covariance}};
  const auto draw = [&](Index k) -> Matrix {
    return product(even_normals(count / 2, dim, random), cholesky(proposal.covariances[k]).transpose()).rowwise() +
           where.mean;
  };
  const Matrix narrow = draw(0);
  Matrix coordinates = stack_rows(narrow, draw(1));
  const std::unique_ptr<Chart> chart = manifold.chart(center);
  points = chart->points(coordinates);
  const auto keep = [&](const auto& wanted) {
    std::vector<Index> rows = index_range(0, points.rows());
    std::erase_if(rows, std::not_fn(wanted));
    points = Matrix(points(rows, Eigen::all));
    coordinates = Matrix(coordinates(rows, Eigen::all));
  };
  keep([&](Index i) { return points.row(i).allFinite(); });
  const Matrix rough = manifold.rough_distances(center, points);
  keep([&](Index i) { return rough(0, i) <= reach; });
  log_volumes = (chart->log_volumes(coordinates) - fitting::log_sum_exp(proposal.log_joint(coordinates))).array() -
                std::log(count / 2 * 2);
}

double reach_of(const Matrix& covariance) {
  return 5 * std::sqrt(spectrum(covariance).values[0]) + 1.5 * std::sqrt(covariance.trace());
}

Vector gaussian_exponents(const Matrix& velocities, const Matrix& covariance) {
  const Vector exponents = whiten(cholesky(covariance), velocities).rowwise().squaredNorm() / -2;
  return nan_to(-HUGE_VAL, exponents);
}

Integral::Integral(const Quadrature& quadrature, const Matrix& velocities, const Matrix& covariance)
    : log_value(std::nan("")) {
  Vector logs = quadrature.log_volumes + gaussian_exponents(velocities, covariance);
  logs = nan_to(-HUGE_VAL, logs);
  if (logs.size() > 0) log_value = fitting::log_sum_exp(logs.transpose())[0];
  shares = (logs.array() > log_value - 200).select((logs.array() - log_value).exp(), 0);
}

}  // namespace geodesica::stats

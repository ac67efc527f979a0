#include "geodesica/models/sparse_bound.h"

#include <numbers>

#include "geodesica/core/algebra.h"

namespace geodesica::models {
namespace {

/// Keeps the weights of the mean small enough for float32.
constexpr double jitter = 1e-4;

Matrix kernels(const Matrix& a, const Matrix& b, double variance) {
  Matrix exponents = product(a, b.transpose());
  exponents.colwise() -= a.rowwise().squaredNorm() / 2;
  exponents.rowwise() -= b.rowwise().squaredNorm().transpose() / 2;
  return variance * exponents.array().max(-60).exp();
}

/// The gradient in `a` of Σ weights·log kernels(a, b).
Matrix kernel_gradient(const Matrix& weights, const Matrix& a, const Matrix& b) {
  return product(weights, b) - Vector(weights.rowwise().sum()).asDiagonal() * a;
}

/// The inverse, and the logarithm of the determinant.
std::pair<Matrix, double> invert(const Matrix& matrix) {
  const Matrix lower = cholesky(matrix);
  return {from_frame(lower, whiten(lower, Matrix::Identity(matrix.rows(), matrix.rows()))),
          2 * lower.diagonal().array().log().sum()};
}

}  // namespace

// With K among the inducing points, P between the codes and those, Φ = PᵀP and A = K + βΦ.
SparseBound sparse_bound(const SparseProcess& process, const Targets& targets) {
  const auto n = static_cast<double>(targets.rows.rows());
  const double half = targets.size / 2;
  const double variance = std::exp(process.log_variance);
  const double beta = std::exp(process.log_precision);
  Matrix k = kernels(process.inducing, process.inducing, variance);
  k.diagonal() *= 1 + jitter;
  const Matrix p = kernels(process.codes, process.inducing, variance);
  const Matrix phi = product(p.transpose(), p);
  const auto [k_inverse, k_log] = invert(k);
  const auto [a_inverse, a_log] = invert(k + beta * phi);
  const Matrix projected = product(p.transpose(), targets.rows);
  const Matrix weights = beta * product(a_inverse, projected);
  const double unexplained = n * variance - dot(k_inverse, phi);
  const double fit = dot(weights, projected);

  const Matrix by_a = -half * a_inverse - product(weights, weights.transpose()) / 2;
  const Matrix by_log_k =
      (by_a + half * (k_inverse - beta * product(product(k_inverse, phi), k_inverse))).cwiseProduct(k);
  const Matrix by_log_p =
      beta * (product(p, 2 * (by_a + half * k_inverse)) + product(targets.rows, weights.transpose())).cwiseProduct(p);
  return {half * (n * std::log(beta / (2 * std::numbers::pi)) + k_log - a_log - beta * unexplained) +
              beta * (fit - targets.square) / 2,
          {kernel_gradient(by_log_p, process.codes, process.inducing),
           kernel_gradient(by_log_p.transpose(), process.inducing, process.codes) +
               2 * kernel_gradient(by_log_k, process.inducing, process.inducing),
           by_log_k.sum() + by_log_p.sum() - half * beta * n * variance,
           half * n + beta * (dot(by_a, phi) - targets.square / 2 + fit - half * unexplained)},
          beta * product(a_inverse, p.transpose()),
          k_inverse - a_inverse};
}

}  // namespace geodesica::models

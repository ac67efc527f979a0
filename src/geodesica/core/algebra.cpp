#include "geodesica/core/algebra.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/LU>

namespace geodesica {

Spectrum spectrum(ConstMatrixView symmetric) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(symmetric);
  Spectrum result{solver.eigenvalues().reverse(), solver.eigenvectors().transpose().colwise().reverse()};
  for (auto vector : result.vectors.rowwise()) {
    if (vector.maxCoeff() < -vector.minCoeff()) vector *= -1;
  }
  return result;
}

Matrix symmetric_power(ConstMatrixView symmetric, double exponent, double floor) {
  const auto [values, vectors] = spectrum(symmetric);
  return product(vectors.transpose(), values.array().max(floor).pow(exponent).matrix().asDiagonal() * vectors);
}

Matrix cholesky(ConstMatrixView matrix, double jitter) {
  Matrix padded = matrix;
  padded.diagonal().array() += jitter * (matrix.diagonal().array() + 1e-14 * matrix.diagonal().mean() + 1e-200);
  const Eigen::LLT<Matrix> factors(padded);
  if (factors.info() != Eigen::Success) return Matrix::Constant(matrix.rows(), matrix.cols(), std::nan(""));
  return factors.matrixL();
}

Matrix whiten(ConstMatrixView lower, ConstMatrixView rows) {
  Matrix result = rows;
  lower.transpose().triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(result);
  return result;
}

Matrix from_frame(ConstMatrixView lower, ConstMatrixView rows) {
  Matrix result = rows;
  lower.triangularView<Eigen::Lower>().solveInPlace<Eigen::OnTheRight>(result);
  return result;
}

double determinant(ConstMatrixView matrix) { return Eigen::PartialPivLU<Matrix>(matrix).determinant(); }

Matrix product(ConstMatrixView a, ConstMatrixView b) { return a * b; }

}  // namespace geodesica

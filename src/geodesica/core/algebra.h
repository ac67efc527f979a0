#pragma once

// Small dense algebra in double precision. Eigen's decompositions are slow to compile, so they are compiled once.

#include "geodesica/core/matrix.h"

namespace geodesica {

/// A symmetric matrix as vectorsᵀ·diag(values)·vectors.
struct Spectrum {
  Vector values;   ///< From the largest down.
  Matrix vectors;  ///< One a row, each with its largest entry positive.
};
[[nodiscard]] Spectrum spectrum(ConstMatrixView symmetric);

/// A symmetric matrix raised to `exponent`. Eigenvalues count as at least `floor`.
[[nodiscard]] Matrix symmetric_power(ConstMatrixView symmetric, double exponent, double floor = 0);

/// The lower triangular L with L·Lᵀ = matrix + jitter·diag(matrix); NaN unless that is positive semidefinite.
/// With jitter, an axis that the matrix ignores gets a tiny positive entry.
[[nodiscard]] Matrix cholesky(ConstMatrixView matrix, double jitter = 0);

/// Each row x becomes L⁻¹x, so that its norm is that of x under (L·Lᵀ)⁻¹.
[[nodiscard]] Matrix whiten(ConstMatrixView lower, ConstMatrixView rows);
/// Each row x becomes L⁻ᵀx, so that its norm under L·Lᵀ is that of x.
[[nodiscard]] Matrix from_frame(ConstMatrixView lower, ConstMatrixView rows);

[[nodiscard]] double determinant(ConstMatrixView matrix);

/// The sum of the products of all entries.
[[nodiscard]] inline double dot(const Matrix& a, const Matrix& b) { return a.cwiseProduct(b).sum(); }

/// a·b
[[nodiscard]] Matrix product(ConstMatrixView a, ConstMatrixView b);

}  // namespace geodesica

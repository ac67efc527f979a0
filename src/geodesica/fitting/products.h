#pragma once

// Large matrix products on the SIMD kernels and all cores. No result depends on the number of threads.

#include "geodesica/core/matrix.h"

namespace geodesica::fitting {

/// a·b
[[nodiscard]] FloatMatrix times(const FloatMatrix& a, const FloatMatrix& b);
/// a·bᵀ
[[nodiscard]] FloatMatrix times_transposed(const FloatMatrix& a, const FloatMatrix& b);

/// Between each row of a and each row of b.
[[nodiscard]] Matrix squared_distances(ConstMatrixView a, ConstMatrixView b);
/// Their roots, from differences in float64, which lose no digits.
[[nodiscard]] Matrix exact_distances(ConstMatrixView a, ConstMatrixView b);

}  // namespace geodesica::fitting

#pragma once

#include "geodesica/core/matrix.h"

namespace geodesica {

/// The uncertainty of a decoder that is the mean of a sparse Gaussian process. Output d has the covariance
/// scales_d²·(k(z, z′) − ⟨u(z), u(z′)⟩), with k(z, z′) = exp(−‖z − z′‖² / 2·length²) and u(z) = k(z, inducing)·factor.
struct GaussianProcess {
  Matrix inducing;  ///< (m, dim)
  double length = 1;
  Matrix factor;  ///< (m, m)
  RowVector scales;
};

}  // namespace geodesica

#pragma once

#include "geodesica/core/matrix.h"

namespace geodesica::models {

/// A Gaussian process with the kernel variance·exp(−‖z − z′‖²/2), seen through inducing points.
struct SparseProcess {
  Matrix codes;     ///< (n, dim)
  Matrix inducing;  ///< (m, dim)
  double log_variance;
  double log_precision;  ///< Of the noise.
};

/// Rows of `size` columns with the sum of squares `square`. `rows` may hold only their leading principal components.
struct Targets {
  Matrix rows;
  double size;
  double square;
};

/// The lower bound on the log likelihood of Titsias (2009), and the posterior that attains it.
struct SparseBound {
  double value;
  SparseProcess gradient;
  Matrix regression;  ///< (m, n): times any rows, the weights of the mean on the kernels.
  Matrix explained;   ///< (m, m): the posterior covariance is k(z, z′) − k(z, inducing)·explained·k(inducing, z′).
};

[[nodiscard]] SparseBound sparse_bound(const SparseProcess& process, const Targets& targets);

}  // namespace geodesica::models

#pragma once

#include <cstdint>
#include <vector>

#include "geodesica/core/matrix.h"
#include "geodesica/core/status.h"

namespace geodesica::fitting {

struct GaussianMixture {
  Vector weights;
  Matrix means;
  std::vector<Matrix> covariances;
  Status status = Status::converged;

  /// log(weight·density) of each component at each point, (points, components).
  [[nodiscard]] Matrix log_joint(ConstMatrixView points) const;
};

/// The logarithm of the sum of each row's exponentials.
[[nodiscard]] Vector log_sum_exp(const Matrix& logs);

/// By expectation maximization from k-means. `ridge` times the clusters' mean variance is added to each variance.
[[nodiscard]] GaussianMixture fit_gmm(ConstMatrixView points, Index count, std::uint64_t seed, double ridge = 1e-6,
                                      int max_rounds = 500);

}  // namespace geodesica::fitting

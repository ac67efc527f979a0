#pragma once

#include <cstdint>

#include "geodesica/core/matrix.h"
#include "geodesica/net/graph/graph.h"

namespace geodesica::fitting {

/// Gaussian bumps, φ_k(x) = exp(−‖x − center_k‖² / 2·bandwidth_k²).
struct Bumps {
  Matrix centers;
  Vector bandwidths;

  /// (points, bumps)
  [[nodiscard]] Matrix at(ConstMatrixView points) const;
  /// log φ, as an expression.
  [[nodiscard]] net::Value logs(const net::Value& x) const;
};

/// Up to `count` bumps on k-means centres. Each reaches half way to the next centre, but is at least `narrowest` and
/// at most 1.75 times as wide as its cluster.
[[nodiscard]] Bumps cover(ConstMatrixView points, Index count, std::uint64_t seed, double narrowest = 0.6);

/// The weights w ≥ 0 that bring features·w nearest to 1 in each row.
[[nodiscard]] Vector fit_to_one(const Matrix& features);

}  // namespace geodesica::fitting

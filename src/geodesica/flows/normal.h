#pragma once

#include "geodesica/core/random.h"

// The standard normal distribution.

namespace geodesica::flows {

[[nodiscard]] inline double normal_cdf(double z) { return 0.5 * std::erfc(-z / std::numbers::sqrt2); }

[[nodiscard]] inline double normal_quantile(double share) {
  const double tail = std::max(std::min(share, 1 - share), 1e-19);
  // Newton's steps on the log of the tail, which is concave, approach the root from one side.
  double z = -std::sqrt(-2 * std::log(tail));
  for (int step = 0; step < 5; ++step) {
    const double mass = normal_cdf(z);
    z -= std::log(mass / tail) * mass * std::sqrt(2 * std::numbers::pi) * std::exp(z * z / 2);
  }
  return share < 0.5 ? z : -z;
}

/// Each column has one value in each of `rows` ranges of equal mass, in a random order (McKay et al., 1979).
[[nodiscard]] inline Matrix stratified_normals(Index rows, Index columns, Random random) {
  Matrix values(rows, columns);
  for (auto column : values.colwise()) {
    for (Index i = 0; const Index range : random.choose(rows, rows))
      column[i++] = normal_quantile((static_cast<double>(range) + random.uniform()) / static_cast<double>(rows));
  }
  return values;
}

}  // namespace geodesica::flows

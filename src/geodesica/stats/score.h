#pragma once

#include "geodesica/core/matrix.h"

namespace geodesica {

struct Score {
  double precision;  ///< The share of the samples that lie among the real points.
  double recall;     ///< The share of the real points that lie among the samples.
};

/// A point lies among a set if it is within the Euclidean distance from some member to that member's `neighbors`-th
/// neighbour (Kynkäänniemi et al., 2019).
[[nodiscard]] Score precision_recall(const Matrix& real, const Matrix& samples, Index neighbors = 10);

}  // namespace geodesica

#pragma once

#include <functional>

#include "geodesica/core/matrix.h"
#include "geodesica/core/random.h"

namespace geodesica::fitting {

struct Clusters {
  Matrix centers;
  std::vector<Index> members;  ///< Each point's cluster.
  Vector sizes;                ///< None is 0.
  Vector spreads;              ///< The root mean square distance from a centre to its points.
};

/// Greedy k-means++ (Arthur and Vassilvitskii, 2007): up to `count` of `points` points, each far from those before.
/// `squares(indices)` gives the squared distances from those points, one a row, to all.
[[nodiscard]] std::vector<Index> choose_seeds(Index points, Index count, Random& random,
                                              const std::function<Matrix(const std::vector<Index>&)>& squares);

/// Lloyd's algorithm. There are fewer than `count` clusters if there are fewer distinct points.
[[nodiscard]] Clusters kmeans(ConstMatrixView points, Index count, std::uint64_t seed);

}  // namespace geodesica::fitting

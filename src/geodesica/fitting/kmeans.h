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

/// Lloyd's algorithm from these centres, until a round lowers the sum of squares by at most the share `least_gain`, or
/// for `max_rounds`. A centre that ends without points is left out.
[[nodiscard]] Clusters settle(ConstMatrixView points, Matrix centers, double least_gain, int max_rounds);

/// Lloyd's algorithm from seeds. There are fewer than `count` clusters if there are fewer distinct points.
[[nodiscard]] Clusters kmeans(ConstMatrixView points, Index count, std::uint64_t seed);

}  // namespace geodesica::fitting

#pragma once

#include "geodesica/core/matrix.h"

namespace geodesica::fitting {

/// One row for each query, from the nearest on. Ties go to the lower index.
struct Neighbors {
  IndexMatrix indices;
  Matrix distances;
};

/// An order of the rows in which those that are near each other lie near each other. Each `block` of them is a cell of
/// a k-d tree.
[[nodiscard]] std::vector<Index> spatial_order(ConstMatrixView points, Index block);

/// The `count` points nearest to each query in Euclidean distance, or all if there are fewer.
[[nodiscard]] Neighbors nearest(ConstMatrixView queries, ConstMatrixView points, Index count);

/// For each point, the `count` nearest others, of which there must be so many.
[[nodiscard]] Neighbors nearest_others(ConstMatrixView points, Index count);

/// As `nearest`, among the rows of a table, each of which finds itself too. The distance is the sum over the columns of
/// |difference| / spread. A difference counts 1 if one cell is NaN, or if the spread is 0, which marks categories.
[[nodiscard]] Neighbors nearest_rows(ConstMatrixView rows, const RowVector& spreads, Index count);

/// The spacing at each point, from its own neighbours: the distance to the last of them. A lone point does not pass on
/// its wide spacing to the data beside it, since none is far above that of its neighbours.
[[nodiscard]] Vector local_spacings(const Neighbors& neighbors);

/// A typical distance from a point to its `rank`-th nearest other point. It is 1 if all points are the same.
[[nodiscard]] double typical_spacing(ConstMatrixView points, Index rank);

}  // namespace geodesica::fitting

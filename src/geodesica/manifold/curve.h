#pragma once

// Operations on polylines that need no metric. A polyline is a matrix of nodes, one a row.

#include <vector>

#include "geodesica/core/matrix.h"

namespace geodesica {

using ConstRowView = const Eigen::Ref<const RowVector>&;

/// `segments` equal steps from a to b.
[[nodiscard]] Matrix straight_line(ConstRowView a, ConstRowView b, Index segments);

/// `segments` + 1 points on the polyline, at equal steps of length. `lengths` has one entry for each of its segments.
[[nodiscard]] Matrix equal_steps(ConstMatrixView nodes, const Vector& lengths, Index segments);

/// The same polyline with `count` nodes, the added ones spread over its segments.
[[nodiscard]] Matrix fill_up(ConstMatrixView nodes, Index count);

/// Each segment's end minus its start.
[[nodiscard]] Matrix differences(ConstMatrixView nodes);

}  // namespace geodesica

#pragma once

#include "geodesica/core/matrix.h"

// The mean of a few similar rows stands in for them, and gives none of them away (microaggregation).

namespace geodesica::fitting {

/// The usual least size of a group in published statistics.
inline constexpr Index least_group = 5;

/// Groups of similar rows, each with fewer than twice `least_group`; and with that many, if there are so many rows.
[[nodiscard]] std::vector<std::vector<Index>> small_groups(ConstMatrixView points);

/// A row for each group.
[[nodiscard]] Matrix group_means(ConstMatrixView points, const std::vector<std::vector<Index>>& groups);

}  // namespace geodesica::fitting

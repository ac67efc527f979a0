#pragma once

#include "geodesica/geodesic/search/shortest_path.h"

namespace geodesica {

/// The shortest path of each pair. In two dimensions, a large batch is solved on tables of the metric, as fine as pays;
/// a pair whose error there is past the tolerance goes to `shortest_path`, as all others do.
[[nodiscard]] std::vector<Geodesic> shortest_paths(const Job& job, ConstMatrixView from, ConstMatrixView to);

/// Whether `shortest_paths` would use tables for this many pairs.
[[nodiscard]] bool uses_tables(const Job& job, Index pairs);

}  // namespace geodesica

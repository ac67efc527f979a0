#pragma once

#include "geodesica/geodesic/solve.h"

namespace geodesica {

/// As `shortest_paths`. But if thousands of pairs have one start, as for pseudotime, only some *guides* get the whole
/// search. Each other path is relaxed from that of a guide that ends nearby.
[[nodiscard]] std::vector<Geodesic> guided_paths(const SolverCall& call, ConstMatrixView from, ConstMatrixView to);

}  // namespace geodesica

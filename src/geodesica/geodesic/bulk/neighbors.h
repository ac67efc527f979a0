#pragma once

#include "geodesica/geodesic/solve.h"

namespace geodesica {

/// Candidates come from the latent space and from the neighbours of neighbours. Without steering, a distance lies
/// between the chord and the length of the straight line, and the solved pairs show where; with it, they show by how
/// much a path can be shorter than its chord. Candidates are solved until no other is likely to be nearer.
[[nodiscard]] NeighborGraph find_neighbors(const SolverCall& call, ConstMatrixView points, Index count);

}  // namespace geodesica

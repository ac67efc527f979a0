#pragma once

#include "geodesica/geodesic/solve.h"

namespace geodesica {

/// Candidates come from the latent space and from the neighbours of neighbours, and are ranked by their chords. They
/// are solved in that order until no other can be nearer: without steering, no path is shorter than its chord; with
/// it, the solved candidates show by how much one can be.
[[nodiscard]] NeighborGraph find_neighbors(const SolverCall& call, ConstMatrixView points, Index count);

}  // namespace geodesica

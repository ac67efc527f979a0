#pragma once

#include "geodesica/geodesic/search/shortest_path.h"

namespace geodesica {

/// Candidates come from the latent space and from the neighbours of neighbours, and are ranked by their chords. No
/// path is shorter than its chord, so candidates are solved in that order until no other can be nearer.
[[nodiscard]] NeighborGraph find_neighbors(const Job& job, ConstMatrixView points, Index count);

}  // namespace geodesica

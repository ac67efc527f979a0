#pragma once

#include "geodesica/core/nearest_list.h"
#include "geodesica/geodesic/search/shortest_path.h"

namespace geodesica {

/// The mean metric over the points. Its whitened coordinates tell which of them may be near each other.
[[nodiscard]] ConstantMetric flattening(const SolverContext& context, ConstMatrixView points);

/// For each point, up to `count` others with their chords, from the nearest on.
[[nodiscard]] std::vector<std::vector<NearestList::Entry>> nearest_by_chords(const SolverContext& context,
                                                                             ConstMatrixView points, Index count);

/// Candidates come from the latent space and from the neighbours of neighbours, and are ranked by their chords. No
/// path is shorter than its chord, so candidates are solved in that order until no other can be nearer.
[[nodiscard]] NeighborGraph find_neighbors(const Job& job, ConstMatrixView points, Index count);

}  // namespace geodesica

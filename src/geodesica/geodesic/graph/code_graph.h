#pragma once

#include "geodesica/geodesic/graph/chord_neighbors.h"
#include "geodesica/geodesic/graph/roadmap.h"
#include "geodesica/geodesic/metric.h"

namespace geodesica {

/// Each code's nearest by chord: the `count` that it is to be joined to, and over twice as many runners-up. `flat` is
/// as for `nearest_by_chords`.
[[nodiscard]] NeighborLists code_neighbors(const Metric& metric, ConstMatrixView codes, ConstMatrixView flat,
                                           Index count);

/// Joins each code to the first `count` in its list, whose chord is the road's length. Clusters that this leaves apart
/// are joined where they are nearest.
[[nodiscard]] std::vector<Graph::Road> code_roads(const Metric& metric, ConstMatrixView codes, ConstMatrixView flat,
                                                  Index count, const NeighborLists& lists);

/// Those roads among a few hundred codes, each measured in two halves so that it cannot step over a wall unseen.
/// `scale` has a unit for each axis.
[[nodiscard]] Roadmap code_roadmap(const Metric& metric, ConstMatrixView codes, ConstMatrixView flat,
                                   const RowVector& scale);

}  // namespace geodesica

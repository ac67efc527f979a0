#pragma once

#include "geodesica/geodesic/graph/chord_neighbors.h"
#include "geodesica/geodesic/graph/roadmap.h"
#include "geodesica/geodesic/metric.h"

namespace geodesica {

/// Joins each code to its `count` nearest by chord, which is the road's length. Clusters that this leaves apart are
/// joined where they are nearest. `flat` is as for `nearest_by_chords`.
/// `runners_up` gets each code's nearest by chord, over three times as many as it is joined to.
[[nodiscard]] std::vector<Graph::Road> code_roads(const Metric& metric, ConstMatrixView codes, ConstMatrixView flat,
                                                  Index count, NeighborLists* runners_up = nullptr);

/// Those roads among a few hundred codes, each measured in two halves so that it cannot step over a wall unseen.
/// `scale` has a unit for each axis.
[[nodiscard]] Roadmap code_roadmap(const Metric& metric, ConstMatrixView codes, ConstMatrixView flat,
                                   const RowVector& scale);

}  // namespace geodesica

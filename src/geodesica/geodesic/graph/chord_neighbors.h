#pragma once

#include "geodesica/core/nearest_list.h"
#include "geodesica/geodesic/metric.h"

namespace geodesica {

/// For each point, some others with their distances, from the nearest on.
using NeighborLists = std::vector<std::vector<NearestList::Entry>>;

/// Is told of each further amount of work that is done.
using Counter = std::function<void(Index)>;

/// The `kept` shortest chords from each point, of which the first `count` are sought with care. Candidates are near in
/// `flat`, which has the points in coordinates in which the metric is about Euclidean, or are neighbours of neighbours.
[[nodiscard]] NeighborLists nearest_by_chords(const Metric& metric, ConstMatrixView points, ConstMatrixView flat,
                                              Index count, Index kept, const Counter& count_points = {});

}  // namespace geodesica

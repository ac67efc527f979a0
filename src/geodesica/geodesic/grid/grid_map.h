#pragma once

#include <optional>

#include "geodesica/geodesic/graph/roadmap.h"
#include "geodesica/geodesic/grid/metric_table.h"

namespace geodesica {

/// A grid with the roadmap that joins the centres of its leaves, in 32 directions in the plane and 98 in space. Where
/// the metric is isotropic, a line between two of those is overstated by at most 1.3% and 5%. A coarse one has 16 and
/// 26 directions, for 3% and 13%.
struct GridMap {
  /// One that many pairs share is worth landmarks and, in the plane, a table.
  GridMap(const Metric& metric, MetricGrid cells, GridUse use);
  GridMap(const GridMap&) = delete;
  GridMap& operator=(const GridMap&) = delete;
  ~GridMap() = default;

  MetricGrid grid;
  Roadmap roadmap;
  std::optional<MetricTable> table;
};

/// The graph of the leaves that touch, in the order of `MetricGrid::leaves`. It takes no pass of the decoder.
[[nodiscard]] Graph touching_leaves(const MetricGrid& grid);

/// A route without the nodes that a straight line on the grid does better without, as long as it keeps about
/// `segments` segments.
[[nodiscard]] Route pull_taut(const MetricGrid& grid, const Route& route, Index segments);

}  // namespace geodesica

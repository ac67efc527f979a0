#pragma once

#include "geodesica/geodesic/graph/graph.h"
#include "geodesica/geodesic/metric_manifold.h"

namespace geodesica {

/// The graph of the distinct codes, with each one's distance from the roots along it (docs/trajectories.md).
struct Progression {
  /// Throws InputError unless the manifold has a metric to measure chords with.
  Progression(const Manifold& manifold, const Matrix& codes, const std::vector<Index>& roots);

  /// Those of a search, each averaged over the node's neighbours.
  [[nodiscard]] Vector smoothed_distances(const Graph& graph, const Graph::Tree& tree) const;

  std::vector<Index> origins;               ///< The nodes whose time is 0.
  std::vector<Index> nodes;                 ///< Of each code.
  std::vector<Index> first_codes;           ///< Of each node.
  std::vector<Graph::Road> roads;           ///< Between near nodes.
  std::vector<std::vector<Index>> nearest;  ///< A node and its neighbours, from the nearest on.
  Vector spacings;                          ///< Of the nodes.
  Vector times;                             ///< Of the nodes; NaN for one that no route reaches.
};

}  // namespace geodesica

#include "geodesica/geodesic/graph/graph.h"

#include <cmath>
#include <numeric>

namespace geodesica {

Graph::Graph(Index nodes, std::span<const Road> roads) : first_edges_(nodes + 2, 0) {
  double longest = 0;
  for (const Road& road : roads) {
    if (!std::isfinite(road.length)) continue;
    longest = std::max(longest, road.length);
    for (const Index end : {road.from, road.to}) ++first_edges_[end + 2];
  }
  if (longest > 0) unit_ = longest * 1e-20;
  most_edges_ = std::ranges::max(first_edges_);
  std::partial_sum(first_edges_.begin(), first_edges_.end(), first_edges_.begin());
  edges_.resize(first_edges_.back());
  for (const Road& road : roads) {
    if (!std::isfinite(road.length)) continue;
    edges_[first_edges_[road.from + 1]++] = edge_to(road.to, road.length);
    edges_[first_edges_[road.to + 1]++] = edge_to(road.from, road.length);
  }
}

Graph::Tree Graph::search(const std::vector<Edge>& sources) const {
  return search(sources, {}, 1, [](std::int32_t /*node*/) { return 0.0F; }, [](std::int32_t /*node*/) { return true; });
}

}  // namespace geodesica

#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include "geodesica/geodesic/graph/frontier.h"

namespace geodesica {

/// An undirected graph with the lengths of its edges, and its shortest routes.
class Graph {
 public:
  struct Road {
    Index from;
    Index to;
    double length;
  };
  /// To a node. Its length, like those of a `Tree`, is in multiples of `unit`.
  struct Edge {
    std::int32_t to;
    float length;
  };
  /// The shortest routes from some sources.
  struct Tree {
    std::vector<float> distances;
    std::vector<std::int32_t> parents;
    std::vector<Edge> sources;

    /// The distance of a point that has these edges.
    [[nodiscard]] float reach(std::span<const Edge> targets) const;
  };
  static constexpr float unreached = std::numeric_limits<float>::infinity();
  static constexpr std::int32_t no_parent = -1;

  /// A road whose length is not finite is left out.
  Graph(Index nodes, std::span<const Road> roads);

  [[nodiscard]] Index nodes() const { return std::ssize(first_edges_) - 2; }
  [[nodiscard]] double unit() const { return unit_; }
  [[nodiscard]] Edge edge_to(Index node, double length) const {
    return {static_cast<std::int32_t>(node), static_cast<float>(length / unit_)};
  }
  [[nodiscard]] std::span<const Edge> edges(Index node) const {
    return {edges_.data() + first_edges_[node], edges_.data() + first_edges_[node + 1]};
  }

  /// Dijkstra's method, over all nodes.
  [[nodiscard]] Tree search(const std::vector<Edge>& sources) const;

  /// A*, over the nodes that can lie on a route up to `margin` times the shortest to one of the `targets`.
  /// `ahead(node)` is at most the distance that is left from there. `visit(node)` is told each node whose distance is
  /// final, from the nearest on, and ends the search by giving false.
  template <class Ahead, class Visit>
  [[nodiscard]] Tree search(const std::vector<Edge>& sources, std::span<const Edge> targets, float margin,
                            const Ahead& ahead, const Visit& visit) const;

 private:
  std::vector<Index> first_edges_;
  std::vector<Edge> edges_;
  Index most_edges_ = 0;
  double unit_ = 1;  ///< Such that the lengths fit a float.
};

template <class Ahead, class Visit>
Graph::Tree Graph::search(const std::vector<Edge>& sources, std::span<const Edge> targets, float margin,
                          const Ahead& ahead, const Visit& visit) const {
  Tree tree{std::vector(nodes(), unreached), std::vector(nodes(), no_parent), sources};
  Frontier frontier(nodes());
  const auto offer = [&](std::int32_t node, float distance, std::int32_t parent) {
    if (frontier.is_closed(node)) return;
    tree.distances[node] = distance;
    tree.parents[node] = parent;
    if (const float total = distance + ahead(node); total < unreached) frontier.lower(node, total);
  };
  for (const Edge& source : sources) {
    if (source.length < tree.distances[source.to]) offer(source.to, source.length, no_parent);
  }
  std::vector<Edge> better(most_edges_);
  while (!frontier.empty() && frontier.least_key() <= margin * tree.reach(targets)) {
    const std::int32_t node = frontier.pop();
    if (!visit(node)) break;
    // Which edges improve on a distance cannot be predicted, so they are gathered without a branch.
    size_t count = 0;
    for (const float distance = tree.distances[node]; const Edge& edge : edges(node)) {
      better[count] = {edge.to, distance + edge.length};
      count += static_cast<size_t>(distance + edge.length < tree.distances[edge.to]);
    }
    for (const Edge& edge : std::span(better).first(count)) offer(edge.to, edge.length, node);
  }
  return tree;
}

inline float Graph::Tree::reach(std::span<const Edge> targets) const {
  float shortest = unreached;
  for (const Edge& target : targets) shortest = std::min(shortest, distances[target.to] + target.length);
  return shortest;
}

}  // namespace geodesica

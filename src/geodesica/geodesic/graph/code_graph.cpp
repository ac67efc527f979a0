#include "geodesica/geodesic/graph/code_graph.h"

#include <algorithm>
#include <ranges>

#include "geodesica/core/indices.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/geodesic/graph/chord_neighbors.h"

namespace geodesica {
namespace {

constexpr Index roadmap_neighbors = 8;

/// A code without roads has no defined metric, and belongs to none.
std::vector<std::vector<Index>> clusters_of(const Graph& graph) {
  std::vector<std::vector<Index>> found;
  std::vector<bool> seen(graph.nodes());
  for (Index first = 0; first < graph.nodes(); ++first) {
    if (seen[first] || graph.edges(first).empty()) continue;
    seen[first] = true;
    std::vector<Index>& members = found.emplace_back(1, first);
    for (size_t k = 0; k < members.size(); ++k) {
      for (const Graph::Edge& edge : graph.edges(members[k])) {
        if (!seen[edge.to]) members.push_back(edge.to);
        seen[edge.to] = true;
      }
    }
  }
  return found;
}

/// For each cluster but the largest, its `count` shortest links to the others.
std::vector<Link> bridges(const std::vector<std::vector<Index>>& clusters, ConstMatrixView flat, Index count) {
  const auto largest = std::ranges::max_element(clusters, {}, std::ranges::size);
  std::vector<Link> links;
  for (const std::vector<Index>& own : clusters) {
    if (&own == &*largest) continue;
    std::vector<Index> others;
    for (const std::vector<Index>& other : clusters) {
      if (&other != &own) others.insert(others.end(), other.begin(), other.end());
    }
    const fitting::Neighbors near = fitting::nearest(flat(own, Eigen::all), flat(others, Eigen::all), 1);
    std::vector<Index> order = index_range(0, std::ssize(own));
    std::ranges::stable_sort(order, {}, [&](Index k) { return near.distances(k, 0); });
    for (const Index k : order | std::views::take(count)) links.push_back({own[k], others[near.indices(k, 0)]});
  }
  return links;
}

}  // namespace

NeighborLists code_neighbors(const Metric& metric, ConstMatrixView codes, ConstMatrixView flat, Index count) {
  return nearest_by_chords(metric, codes, flat, count, 3 * count + 10);
}

std::vector<Graph::Road> code_roads(const Metric& metric, ConstMatrixView codes, ConstMatrixView flat, Index count,
                                    const NeighborLists& lists) {
  std::vector<Graph::Road> roads;
  const auto nearest = [&](Index i) { return lists[i] | std::views::take(count); };
  for (Index i = 0; i < codes.rows(); ++i) {
    for (const auto& [chord, j] : nearest(i)) {
      const bool known = j < i && std::ranges::count(nearest(j), i, &NearestList::Entry::index) > 0;
      if (!known && std::isfinite(chord)) roads.push_back({i, j, chord});
    }
  }
  // Borůvka's rounds: each at least halves the number of clusters, unless the metric is not defined between them.
  for (size_t before = 0;;) {
    const std::vector<std::vector<Index>> clusters = clusters_of(Graph(codes.rows(), roads));
    if (clusters.size() < 2 || clusters.size() == std::exchange(before, clusters.size())) return roads;
    const std::vector<Link> links = bridges(clusters, flat, count);
    const Vector chords = metric.link_energies(codes, links).cwiseSqrt();
    for (Index k = 0; const Link& link : links) roads.push_back({link.from, link.to, chords[k++]});
  }
}

Roadmap code_roadmap(const Metric& metric, ConstMatrixView codes, ConstMatrixView flat, const RowVector& scale) {
  std::vector<Graph::Road> roads =
      code_roads(metric, codes, flat, roadmap_neighbors, code_neighbors(metric, codes, flat, roadmap_neighbors));
  Matrix samples(codes.rows() + std::ssize(roads), codes.cols());
  samples.topRows(codes.rows()) = codes;
  std::vector<Link> halves;
  for (Index middle = codes.rows(); const Graph::Road& road : roads) {
    samples.row(middle) = (codes.row(road.from) + codes.row(road.to)) / 2;
    halves.insert(halves.end(), {{road.from, middle}, {middle, road.to}});
    ++middle;
  }
  const Vector lengths = metric.link_energies(samples, halves).cwiseSqrt();
  for (Index i = 0; i < std::ssize(roads); ++i) roads[i].length = lengths[2 * i] + lengths[2 * i + 1];
  // Random codes are √(2·dim) deviations apart, and neighbours about a third of that.
  return {codes, roads, scale, Vector::Constant(codes.rows(), std::sqrt(codes.cols()) / 2)};
}

}  // namespace geodesica

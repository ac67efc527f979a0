#include "geodesica/trajectory/progression.h"

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/geodesic/graph/code_graph.h"
#include "geodesica/geodesic/graph/data_routes.h"
#include "geodesica/trajectory/pseudotime.h"

namespace geodesica {
namespace {

/// A step to one of the next nearest codes, up to twice as many, counts this many times. So it is taken only where the
/// graph nearly splits, and the way around is that much longer.
constexpr double runner_up_factor = 1.5;
/// Each round averages over a code's neighbours. Few leave the noise of single rows, and more gain little.
constexpr int smoothing_rounds = 5;
/// A group of roots with less than this share of the largest one's is taken for strays.
constexpr double least_root_share = 0.25;

/// Leaves the roads with their lengths under the steering.
void steer(const SolverContext& context, const Matrix& points, std::vector<Graph::Road>& roads) {
  if (!context.hints().is_steered) return;
  std::vector<Link> links;
  for (const Graph::Road& road : roads) links.push_back({road.from, road.to});
  const auto wishes = context.hints().wishes ? context.hints().wishes() : nullptr;
  const Vector lengths = steered_lengths(context, wishes.get(), points, links, {});
  for (Index k = 0; Graph::Road & road : roads) road.length = lengths[k++];
}

/// The groups of roots that touch each other on the graph, without strays.
std::vector<std::vector<Index>> root_groups(const Graph& graph, const std::vector<Index>& roots) {
  std::vector<bool> open(graph.nodes());
  for (const Index root : roots) open[root] = true;
  std::vector<std::vector<Index>> groups;
  for (const Index root : roots) {
    if (!open[root]) continue;
    open[root] = false;
    std::vector<Index>& group = groups.emplace_back(1, root);
    for (size_t k = 0; k < group.size(); ++k) {
      for (const Graph::Edge& edge : graph.edges(group[k])) {
        if (open[edge.to]) group.push_back(edge.to);
        open[edge.to] = false;
      }
    }
    std::ranges::sort(group);
  }
  const auto largest = static_cast<double>(std::ranges::max_element(groups, {}, std::ranges::size)->size());
  std::erase_if(groups,
                [&](const auto& group) { return static_cast<double>(group.size()) < least_root_share * largest; });
  return groups;
}

}  // namespace

Vector Progression::smoothed_distances(const Graph& graph, const Graph::Tree& tree) const {
  Vector distances = graph.unit() * Eigen::VectorXf::Map(tree.distances.data(), graph.nodes()).cast<double>();
  distances = distances.array().isFinite().select(distances, std::nan(""));
  for (int round = 0; round < smoothing_rounds; ++round) {
    const Vector before = distances;
    for (Index i = 0; i < distances.size(); ++i) {
      const Vector around = before(nearest[i]);
      if (!std::isnan(before[i]))
        distances[i] = nan_to(0, around).sum() / static_cast<double>(around.array().isFinite().count());
    }
  }
  return distances;
}

Progression::Progression(const Manifold& manifold, const Matrix& codes, const std::vector<Index>& roots)
    : nodes(codes.rows()) {
  const auto* const measured = dynamic_cast<const MetricManifold*>(&manifold);
  if (measured == nullptr) throw InputError("a closed form has no data to follow; give a space with codes");
  std::vector<std::vector<Index>> equals = equal_rows(codes);
  std::ranges::sort(equals);
  for (const std::vector<Index>& rows : equals) {
    for (const Index row : rows) nodes[row] = std::ssize(first_codes);
    first_codes.push_back(rows[0]);
  }
  const Matrix points = codes(first_codes, Eigen::all);
  const Index count = points.rows();
  const SolverContext context({std::shared_ptr<void>(), &measured->metric()}, codes, measured->tether(),
                              measured->hints());
  const Matrix flat = context.outputs().flattening(points).whiten(points.rowwise() - points.row(0));
  NeighborLists lists = code_neighbors(context.outputs().metric(), points, flat, joined_neighbors);
  roads = code_roads(context.outputs().metric(), points, flat, joined_neighbors, lists);
  std::vector<Graph::Road> all;
  spacings = Vector::Zero(count);
  for (Index i = 0; i < count; ++i) {
    nearest.push_back({i});
    // A neighbourhood is a small part of the data, however few the codes are.
    for (Index rank = 0; const auto& [chord, j] : std::exchange(lists[i], {})) {
      if (++rank <= std::min(joined_neighbors, count / 20)) nearest[i].push_back(j);
      if (rank <= spacing_neighbors && std::isfinite(chord)) spacings[i] = chord;
      if (rank > joined_neighbors && rank <= std::min(2 * joined_neighbors, count / 6)) all.push_back({i, j, chord});
    }
  }
  spacings = spacings.cwiseMax(median(spacings) / 3);
  steer(context, points, roads);
  steer(context, points, all);
  for (Graph::Road& road : all) road.length *= runner_up_factor;
  all.insert(all.end(), roads.begin(), roads.end());
  const Graph graph(count, std::exchange(all, {}));

  std::vector<Index> root_nodes;
  for (const Index root : roots) root_nodes.push_back(nodes[root]);
  std::vector<Graph::Edge> sources;
  for (const std::vector<Index>& group : root_groups(graph, root_nodes))
    sources.push_back(graph.edge_to(central_code(manifold, points, group), 0));
  times = smoothed_distances(graph, graph.search(sources));
  for (const Graph::Edge& source : sources) times[origins.emplace_back(source.to)] = 0;
}

}  // namespace geodesica

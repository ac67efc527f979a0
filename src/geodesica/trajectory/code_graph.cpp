#include "geodesica/trajectory/code_graph.h"

#include <algorithm>
#include <queue>
#include <ranges>

#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/geodesic/bulk/neighbors.h"
#include "geodesica/manifold/curve.h"

namespace geodesica::trajectory {
namespace {

constexpr Index joined_neighbors = 15;
/// The nearest in flat coordinates, among which those are sought.
constexpr Index attach_candidates = 64;

/// The rows that are equal, group by group.
std::vector<std::vector<Index>> equal_rows(ConstMatrixView points) {
  std::vector<Index> order = index_range(0, points.rows());
  const auto before = [&](Index i, Index j) {
    return std::ranges::lexicographical_compare(points.row(i), points.row(j));
  };
  std::ranges::stable_sort(order, before);
  std::vector<std::vector<Index>> groups;
  for (const Index i : order) {
    if (groups.empty() || before(groups.back()[0], i)) groups.emplace_back();
    groups.back().push_back(i);
  }
  return groups;
}

Matrix distinct_rows(const Matrix& points) {
  std::vector<Index> rows;
  for (const std::vector<Index>& group : equal_rows(points)) rows.push_back(group[0]);
  return points(rows, Eigen::all);
}

}  // namespace

struct CodeGraph::Tree {
  std::vector<double> costs;
  Edges parents;  ///< The edge back from each code; −1 stands for the start.
};

CodeGraph::CodeGraph(const SolverContext& context, const Matrix& codes)
    : metric_(context.metric()),
      points_(distinct_rows(codes)),
      flattening_(flattening(context, points_)),
      flat_(flattening_.whiten(points_.rowwise() - points_.row(0))),
      edges_(points_.rows()) {
  for (Index i = 0; const auto& list : nearest_by_chords(context, points_, joined_neighbors)) {
    for (const auto& [chord, other] : list) join(i, other, chord);
    ++i;
  }
  join_clusters();
  double longest = 0;
  for (const Edge& edge : edges_ | std::views::join) longest = std::max(longest, edge.chord);
  if (longest > 0) unit_ = longest;
}

void CodeGraph::join(Index from, Index to, double chord) {
  if (!std::isfinite(chord) || std::ranges::count(edges_[from], to, &Edge::to) > 0) return;
  edges_[from].push_back({to, chord});
  edges_[to].push_back({from, chord});
}

// A code without edges has no defined metric, and belongs to none.
std::vector<std::vector<Index>> CodeGraph::clusters() const {
  std::vector<std::vector<Index>> found;
  std::vector<bool> seen(edges_.size());
  for (Index first = 0; first < points_.rows(); ++first) {
    if (seen[first] || edges_[first].empty()) continue;
    seen[first] = true;
    std::vector<Index>& members = found.emplace_back(1, first);
    for (size_t k = 0; k < members.size(); ++k) {
      for (const Edge& edge : edges_[members[k]]) {
        if (!seen[edge.to]) members.push_back(edge.to);
        seen[edge.to] = true;
      }
    }
  }
  return found;
}

// Borůvka's rounds: each at least halves the number of clusters, unless the metric is not defined between them.
void CodeGraph::join_clusters() {
  for (size_t before = edges_.size() + 1;;) {
    const std::vector<std::vector<Index>> all = clusters();
    if (all.size() < 2 || all.size() == std::exchange(before, all.size())) return;
    const auto largest = std::ranges::max_element(all, {}, std::ranges::size);
    std::vector<Link> links;
    for (const std::vector<Index>& own : all) {
      if (&own == &*largest) continue;
      std::vector<Index> others;
      for (const std::vector<Index>& other : all) {
        if (&other != &own) others.insert(others.end(), other.begin(), other.end());
      }
      const fitting::Neighbors near = fitting::nearest(flat_(own, Eigen::all), flat_(others, Eigen::all), 1);
      std::vector<Index> order = index_range(0, std::ssize(own));
      std::ranges::stable_sort(order, {}, [&](Index k) { return near.distances(k, 0); });
      for (const Index k : order | std::views::take(joined_neighbors))
        links.push_back({own[k], others[near.indices(k, 0)]});
    }
    const Vector chords = metric_.link_energies(points_, links).cwiseSqrt();
    for (Index k = 0; const Link& link : links) join(link.from, link.to, chords[k++]);
  }
}

std::vector<CodeGraph::Edges> CodeGraph::attach(ConstMatrixView points) const {
  const IndexMatrix near =
      fitting::nearest(flattening_.whiten(points.rowwise() - points_.row(0)), flat_, attach_candidates).indices;
  std::vector<Link> links;
  for (Index i = 0; i < points.rows(); ++i) {
    for (const Index code : near.row(i)) links.push_back({points_.rows() + i, code});
  }
  const Vector chords = metric_.link_energies(stack_rows(points_, points), links).cwiseSqrt();
  std::vector<Edges> attached(points.rows());
  for (Index k = 0; k < chords.size(); ++k) {
    if (std::isfinite(chords[k])) attached[k / near.cols()].push_back({links[k].to, chords[k]});
  }
  return attached;
}

double CodeGraph::cost(double chord) const { return std::pow(chord / unit_, 3); }

CodeGraph::Tree CodeGraph::grow(const Edges& sources) const {
  Tree tree{std::vector(edges_.size(), HUGE_VAL), Edges(edges_.size())};
  std::priority_queue<std::pair<double, Index>, std::vector<std::pair<double, Index>>, std::greater<>> open;
  const auto leave = [&](Index from, double so_far, const Edges& edges) {
    for (const Edge& edge : edges) {
      const double total = so_far + cost(edge.chord);
      if (!(total < tree.costs[edge.to])) continue;
      tree.costs[edge.to] = total;
      tree.parents[edge.to] = {from, edge.chord};
      open.emplace(total, edge.to);
    }
  };
  leave(-1, 0, sources);
  while (!open.empty()) {
    const auto [so_far, node] = open.top();
    open.pop();
    if (so_far == tree.costs[node]) leave(node, so_far, edges_[node]);
  }
  return tree;
}

Route CodeGraph::route(const Tree& tree, ConstRowView a, ConstRowView b, const Edges& targets) const {
  const auto total = [&](const Edge& edge) { return tree.costs[edge.to] + cost(edge.chord); };
  const auto last = std::ranges::min_element(targets, {}, total);
  if (last == targets.end() || !std::isfinite(total(*last))) return {};
  Edges chain{*last};
  while (chain.back().to >= 0) chain.push_back(tree.parents[chain.back().to]);
  std::ranges::reverse(chain);
  Route found{Matrix(chain.size() + 1, a.size()), Vector(chain.size())};
  for (Index k = 0; const Edge& edge : chain) {
    found.nodes.row(k) = edge.to < 0 ? RowVector(a) : RowVector(points_.row(edge.to));
    found.lengths[k++] = edge.chord;
  }
  found.nodes.bottomRows(1) = b;
  return found;
}

std::vector<Route> CodeGraph::routes(ConstMatrixView from, ConstMatrixView to) const {
  const std::vector<Edges> sources = attach(from);
  const std::vector<Edges> targets = attach(to);
  const std::vector<std::vector<Index>> groups = equal_rows(from);
  std::vector<Route> found(from.rows());
  parallel_for(std::ssize(groups), [&](Index g) {
    const Tree tree = grow(sources[groups[g][0]]);
    for (const Index i : groups[g]) found[i] = route(tree, from.row(i), to.row(i), targets[i]);
  });
  for (Route& route : found) center(route);
  return found;
}

// The cheapest chain keeps to the side of a cloud on which chords are short, and so does not show its usual codes.
void CodeGraph::center(Route& route) const {
  if (route.nodes.size() == 0) return;
  // One fixed direction makes the way back the same.
  const bool reversed = std::ranges::lexicographical_compare(route.nodes.row(route.lengths.size()), route.nodes.row(0));
  Matrix nodes = reversed ? route.nodes.colwise().reverse() : route.nodes;
  const Index count = std::clamp<Index>(points_.rows() / 20, 1, joined_neighbors);
  const IndexMatrix near = fitting::nearest(flattening_.whiten(nodes.rowwise() - points_.row(0)), flat_, count).indices;
  const auto overlap = [&](Index a, Index b) {
    return 2 * std::ranges::count_if(near.row(a), [&](Index code) { return (near.row(b).array() == code).any(); }) >
           count;
  };
  const Index last = nodes.rows() - 1;
  std::vector<Index> kept{0};
  for (Index k = 1; k < last; ++k) {
    if (overlap(k, kept.back()) || overlap(k, last)) continue;
    nodes.row(kept.emplace_back(k)) = points_(near.row(k), Eigen::all).colwise().mean();
  }
  kept.push_back(last);
  if (reversed) std::ranges::reverse(kept);
  route.nodes = nodes(kept, Eigen::all);
  route.lengths = flattening_.norms(differences(route.nodes));
}

}  // namespace geodesica::trajectory

#include "geodesica/trajectory/data_routes.h"

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/geodesic/graph/code_graph.h"

namespace geodesica::trajectory {
namespace {

constexpr Index joined_neighbors = 15;
/// The nearest in flat coordinates, among which those are sought.
constexpr Index attach_candidates = 64;
/// Past this many usual chords, the cost grows only in proportion. Behind a wider gap, a sum of cubes in float32 could
/// no longer tell the usual chords apart.
constexpr double widest_cubed = 20;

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

DataRoutes::DataRoutes(const SolverContext& context, const Matrix& codes)
    : metric_(context.metric()),
      points_(distinct_rows(codes)),
      flattening_(context.flattening(points_)),
      flat_(flattening_.whiten(points_.rowwise() - points_.row(0))),
      graph_(join_codes()) {}

Graph DataRoutes::join_codes() {
  std::vector<Graph::Road> roads = code_roads(metric_, points_, flat_, joined_neighbors);
  std::vector<double> chords;
  for (const Graph::Road& road : roads) {
    if (road.length > 0) chords.push_back(road.length);
  }
  if (!chords.empty()) usual_chord_ = median(Eigen::Map<Vector>(chords.data(), std::ssize(chords)));
  for (Graph::Road& road : roads) road.length = cost(road.length);
  return {points_.rows(), roads};
}

double DataRoutes::cost(double chord) const {
  const double ratio = chord / usual_chord_;
  return ratio * std::pow(std::min(ratio, widest_cubed), 2);
}

std::vector<DataRoutes::Edges> DataRoutes::attach(ConstMatrixView points) const {
  const IndexMatrix near =
      fitting::nearest(flattening_.whiten(points.rowwise() - points_.row(0)), flat_, attach_candidates).indices;
  std::vector<Link> links;
  for (Index i = 0; i < points.rows(); ++i) {
    for (const Index code : near.row(i)) links.push_back({points_.rows() + i, code});
  }
  const Vector chords = metric_.link_energies(stack_rows(points_, points), links).cwiseSqrt();
  std::vector<Edges> attached(points.rows());
  for (Index k = 0; k < chords.size(); ++k) {
    if (std::isfinite(chords[k])) attached[k / near.cols()].push_back(graph_.edge_to(links[k].to, cost(chords[k])));
  }
  return attached;
}

Matrix DataRoutes::chain(const Graph::Tree& tree, ConstRowView a, ConstRowView b, const Edges& targets) const {
  if (tree.reach(targets) == Graph::unreached) return {};
  const auto total = [&](const Graph::Edge& edge) { return tree.distances[edge.to] + edge.length; };
  std::vector<Index> codes;
  for (Index code = std::ranges::min(targets, {}, total).to; code != Graph::no_parent; code = tree.parents[code])
    codes.push_back(code);
  std::ranges::reverse(codes);
  return stack_rows(stack_rows(a, points_(codes, Eigen::all)), b);
}

std::vector<Route> DataRoutes::routes(ConstMatrixView from, ConstMatrixView to) const {
  const std::vector<Edges> sources = attach(from);
  const std::vector<Edges> targets = attach(to);
  const std::vector<std::vector<Index>> groups = equal_rows(from);
  std::vector<Route> found(from.rows());
  parallel_for(std::ssize(groups), [&](Index g) {
    const Graph::Tree tree = graph_.search(sources[groups[g][0]]);
    for (const Index i : groups[g]) found[i].nodes = chain(tree, from.row(i), to.row(i), targets[i]);
  });
  for (Route& route : found) route = centered(route.nodes);
  return found;
}

// The cheapest chain keeps to the side of a cloud on which chords are short, and so does not show its usual codes.
Route DataRoutes::centered(const Matrix& chain) const {
  if (chain.size() == 0) return {};
  // One fixed direction makes the way back the same.
  const bool reversed = std::ranges::lexicographical_compare(chain.row(chain.rows() - 1), chain.row(0));
  Matrix nodes = reversed ? chain.colwise().reverse() : chain;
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
  return {nodes(kept, Eigen::all), flattening_.norms(differences(nodes(kept, Eigen::all)))};
}

}  // namespace geodesica::trajectory

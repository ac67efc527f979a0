#include "geodesica/geodesic/graph/data_routes.h"

#include <algorithm>

#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/geodesic/graph/code_graph.h"
#include "geodesica/geodesic/graph/stored_neighbors.h"

namespace geodesica {
namespace {

/// Of the product of a step's two spacings. At ½, routes between clothes still drift to dim ones; well above, to odd
/// ones.
constexpr double spacing_power = 0.6;
/// The nearest in flat coordinates, among which those are sought.
constexpr Index attach_candidates = 64;
/// Past this many usual lengths, the cost grows only in proportion. Behind a wider gap, a sum of powers in float32
/// could no longer tell the usual steps apart.
constexpr double widest_raised = 20;
/// A neighbour by chord that is this many spacings away in the mean metric lies beyond a fold of the decoder.
constexpr double folded_ratio = 8;
constexpr Index block_links = Index{1} << 16;

/// 1 if none is above 0.
double positive_median(const Vector& values) {
  std::vector<double> kept;
  std::ranges::copy_if(values, std::back_inserter(kept), [](double value) { return value > 0; });
  return kept.empty() ? 1 : median(Eigen::Map<Vector>(kept.data(), std::ssize(kept)));
}

/// Each node and its nearest on the graph. One with too few edges repeats the last.
fitting::Neighbors nearest_on(const Graph& graph, Index count) {
  fitting::Neighbors near{IndexMatrix(graph.nodes(), count + 1), Matrix(graph.nodes(), count + 1)};
  for (Index i = 0; i < graph.nodes(); ++i) {
    std::vector<Graph::Edge> edges(graph.edges(i).begin(), graph.edges(i).end());
    std::ranges::sort(edges, {}, [](const Graph::Edge& edge) { return std::pair(edge.length, edge.to); });
    edges.insert(edges.begin(), graph.edge_to(i, 0));
    for (Index k = 0; k <= count; ++k) {
      const Graph::Edge& edge = edges[std::min(k, std::ssize(edges) - 1)];
      near.indices(i, k) = edge.to;
      near.distances(i, k) = graph.unit() * edge.length;
    }
  }
  return near;
}

}  // namespace

DataRoutes::DataRoutes(const SolverContext& context, const Matrix& codes, const io::Path& graph_folder)
    : context_(context),
      plain_(context.outputs().metric()),
      wishes_(context.hints().wishes ? context.hints().wishes() : nullptr),
      points_(distinct_rows(codes)),
      flattening_(context.outputs().flattening(points_)),
      flat_(flattening_.whiten(points_.rowwise() - points_.row(0))),
      graph_(join_codes(graph_folder)) {}

Graph DataRoutes::join_codes(const io::Path& graph_folder) {
  std::vector<Graph::Road> roads = code_roads(plain_, points_, flat_, joined_neighbors,
                                              stored_neighbors(plain_, points_, flat_, joined_neighbors, graph_folder));
  const fitting::Neighbors near = nearest_on(Graph(points_.rows(), roads), spacing_neighbors);
  nearest_ = near.indices.leftCols(std::clamp<Index>(points_.rows() / 20, 1, spacing_neighbors));
  spacings_ = fitting::local_spacings(near);
  usual_spacing_ = positive_median(spacings_);
  spacings_ = (spacings_.array() > 0).select(spacings_ / usual_spacing_, 1);

  std::vector<Link> links;
  Vector chords(roads.size());
  for (const Graph::Road& road : roads) {
    chords[std::ssize(links)] = road.length;
    links.push_back({road.from, road.to});
  }
  const Vector lengths = steered_lengths(context_, wishes_.get(), points_, links, chords);
  usual_length_ = positive_median(lengths);
  for (Index k = 0; Graph::Road & road : roads)
    road.length = cost(lengths[k++], spacings_[road.from], spacings_[road.to]);
  return {points_.rows(), roads};
}

// In two halves, so that a cost between two codes counts too.
Vector steered_lengths(const SolverContext& context, const Metric* wishes, const Matrix& points,
                       std::span<const Link> links, const Vector& chords) {
  if (!context.hints().is_steered) return chords;
  Vector lengths(links.size());
  for (Index first = 0; first < lengths.size(); first += block_links) {
    const Index count = std::min(block_links, lengths.size() - first);
    Matrix samples = stack_rows(points, Matrix(count, points.cols()));
    std::vector<Link> halves;
    for (Index middle = points.rows(); const Link& link : links.subspan(first, count)) {
      samples.row(middle) = (points.row(link.from) + points.row(link.to)) / 2;
      halves.insert(halves.end(), {{link.from, middle}, {middle, link.to}});
      ++middle;
    }
    Vector energies = (wishes != nullptr ? *wishes : context.metric()).link_energies(samples, halves);
    if (context.keep_outs() != nullptr) energies += 0 * context.keep_outs()->link_energies(samples, halves);
    lengths.segment(first, count) = energies.cwiseSqrt().reshaped(2, count).colwise().sum();
  }
  return lengths;
}

double DataRoutes::cost(double length, double spacing, double other_spacing) const {
  // Among counts, a code that lies apart is a noisy one, and a cheap step over it would skip a whole branch.
  const double unit = context_.hints().measures_counts ? 1 : std::pow(spacing * other_spacing, spacing_power);
  const double ratio = length / usual_length_ / unit;
  return ratio * std::pow(std::min(ratio, widest_raised), 2);
}

std::vector<DataRoutes::Edges> DataRoutes::attach(ConstMatrixView points) const {
  // Where a decoder folds, codes that are far apart have a short chord, so most codes must stay out of reach.
  const Index candidates = std::clamp(points_.rows() / 4, joined_neighbors, attach_candidates);
  const IndexMatrix near =
      fitting::nearest(flattening_.whiten(points.rowwise() - points_.row(0)), flat_, candidates).indices;
  std::vector<Link> links;
  for (Index i = 0; i < points.rows(); ++i) {
    for (const Index code : near.row(i)) links.push_back({points_.rows() + i, code});
  }
  const Matrix all = stack_rows(points_, points);
  const Vector lengths =
      steered_lengths(context_, wishes_.get(), all, links, plain_.link_energies(all, links).cwiseSqrt());
  std::vector<Edges> attached(points.rows());
  for (Index k = 0; k < lengths.size(); ++k) {
    const Index code = links[k].to;
    if (std::isfinite(lengths[k]))
      attached[k / near.cols()].push_back(
          graph_.edge_to(code, cost(lengths[k], spacings_[near(k / near.cols(), 0)], spacings_[code])));
  }
  return attached;
}

DataRoutes::Chain DataRoutes::chain(const Graph::Tree& tree, ConstRowView a, ConstRowView b, const Edges& sources,
                                    const Edges& targets) const {
  if (tree.reach(targets) == Graph::unreached) return {};
  const auto total = [&](const Graph::Edge& edge) { return tree.distances[edge.to] + edge.length; };
  std::vector<Index> codes;
  for (Index code = std::ranges::min(targets, {}, total).to; code != Graph::no_parent; code = tree.parents[code])
    codes.push_back(code);
  // An end that is a code belongs to the chain. It costs nothing, so rounding would decide that.
  const auto add_end = [&](ConstRowView end, const Edges& edges) {
    if (codes.back() != edges[0].to && points_.row(edges[0].to) == end) codes.push_back(edges[0].to);
    std::ranges::reverse(codes);
  };
  add_end(a, sources);
  add_end(b, targets);
  std::ranges::reverse(codes);
  return {stack_rows(stack_rows(a, points_(codes, Eigen::all)), b), codes};
}

std::vector<DataRoutes::Chain> DataRoutes::chains(ConstMatrixView from, ConstMatrixView to) const {
  const std::vector<Edges> sources = attach(from);
  const std::vector<Edges> targets = attach(to);
  const std::vector<std::vector<Index>> groups = equal_rows(from);
  std::vector<Chain> found(from.rows());
  parallel_for(std::ssize(groups), [&](Index g) {
    const Graph::Tree tree = graph_.search(sources[groups[g][0]]);
    for (const Index i : groups[g]) found[i] = chain(tree, from.row(i), to.row(i), sources[i], targets[i]);
  });
  return found;
}

// The cheapest chain keeps to the side of a cloud on which chords are short, and so does not show its usual codes.
Route DataRoutes::centered(const Chain& chain) const {
  // One fixed direction makes the way back the same.
  const bool reversed =
      std::ranges::lexicographical_compare(chain.nodes.row(chain.nodes.rows() - 1), chain.nodes.row(0));
  Matrix nodes = reversed ? chain.nodes.colwise().reverse() : chain.nodes;
  std::vector<Index> codes = chain.codes;
  if (reversed) std::ranges::reverse(codes);
  const auto overlap = [&](Index a, Index b) {
    const auto is_shared = [&](Index code) { return (nearest_.row(b).array() == code).any(); };
    return 2 * std::ranges::count_if(nearest_.row(a), is_shared) > nearest_.cols();
  };
  std::vector<Index> kept{0};
  for (Index k = 0, before = codes.front(); k < std::ssize(codes); ++k) {
    if (overlap(codes[k], before) || overlap(codes[k], codes.back())) continue;
    before = codes[k];
    std::vector<Index> around(nearest_.row(before).begin(), nearest_.row(before).end());
    const double reach = folded_ratio * usual_spacing_ * std::max(spacings_[before], 1.0);
    std::erase_if(around, [&](Index code) { return (flat_.row(code) - flat_.row(before)).norm() > reach; });
    nodes.row(kept.emplace_back(k + 1)) = points_(around, Eigen::all).colwise().mean();
  }
  kept.push_back(nodes.rows() - 1);
  if (reversed) std::ranges::reverse(kept);
  return {nodes(kept, Eigen::all), flattening_.norms(differences(nodes(kept, Eigen::all)))};
}

}  // namespace geodesica

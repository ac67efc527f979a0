#include "geodesica/geodesic/roadmaps/roadmap.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "geodesica/core/indices.h"
#include "geodesica/core/parallel.h"
#include "geodesica/geodesic/roadmaps/frontier.h"

namespace geodesica {
namespace {

/// As a share of the shortest route.
constexpr double least_plateau = 0.1;
constexpr Index run_nodes = 16;
constexpr float unreached = std::numeric_limits<float>::infinity();
constexpr std::int32_t no_parent = -1;

}  // namespace

Roadmap::Roadmap(Matrix points, std::span<const Road> roads, const RowVector& scale, Vector spacings)
    : points_(std::move(points)),
      inverse_scale_(scale.cwiseInverse()),
      scaled_points_(((points_.rowwise() - points_.row(0)) * inverse_scale_.asDiagonal()).cast<float>()),
      spacings_(std::move(spacings)),
      first_edges_(points_.rows() + 2, 0) {
  double longest = 0;
  for (const Road& road : roads) {
    if (!std::isfinite(road.length)) continue;
    longest = std::max(longest, road.length);
    for (const Index end : {road.from, road.to}) ++first_edges_[end + 2];
  }
  if (longest > 0) unit_ = longest * 1e-20;
  std::partial_sum(first_edges_.begin(), first_edges_.end(), first_edges_.begin());
  edges_.resize(first_edges_.back());
  for (const Road& road : roads) {
    if (!std::isfinite(road.length)) continue;
    const auto length = static_cast<float>(road.length / unit_);
    edges_[first_edges_[road.from + 1]++] = {static_cast<std::int32_t>(road.to), length};
    edges_[first_edges_[road.to + 1]++] = {static_cast<std::int32_t>(road.from), length};
  }
  bearings_.assign(points_.rows(), Bearings::Zero());
}

// Each landmark is the node farthest from those before, in the latent space (Goldberg and Harrelson, 2005).
void Roadmap::add_landmarks() {
  Eigen::ArrayXf gaps = (scaled_points_.rowwise() - scaled_points_.row(points_.rows() / 2)).rowwise().squaredNorm();
  std::array<Index, Bearings::SizeAtCompileTime> landmarks{};
  for (Index& landmark : landmarks) {
    gaps.maxCoeff(&landmark);
    gaps = gaps.min((scaled_points_.rowwise() - scaled_points_.row(landmark)).rowwise().squaredNorm().array());
  }
  parallel_for(std::ssize(landmarks), [&](Index k) {
    const Tree whole = tree(points_.row(landmarks[k]));
    for (Index node = 0; node < points_.rows(); ++node)
      bearings_[node][k] = whole.distances[node] < unreached ? whole.distances[node] : 0;
  });
}

/// Joins a point to the nearest nodes, each at the pace of that node's edge in the most similar direction.
std::vector<Roadmap::Edge> Roadmap::attach(ConstRowView point) const {
  const Eigen::RowVectorXf place = (point - points_.row(0)).cwiseProduct(inverse_scale_).cast<float>();
  Eigen::ArrayXf squares = Eigen::ArrayXf::Zero(points_.rows());
  for (Index axis = 0; axis < place.size(); ++axis)
    squares += (scaled_points_.col(axis).array() - place[axis]).square();
  const size_t wanted = place.size() == 2 ? 4 : 8;
  std::vector<std::pair<float, Index>> nearest;
  for (Index node = 0; node < squares.size(); ++node) {
    if (nearest.size() == wanted && squares[node] >= nearest.back().first) continue;
    if (first_edges_[node] == first_edges_[node + 1]) continue;
    const std::pair entry(squares[node], node);
    nearest.insert(std::ranges::upper_bound(nearest, entry), entry);
    nearest.resize(std::min(wanted, nearest.size()));
  }
  std::vector<Edge> attached;
  for (const auto& [square, node] : nearest) {
    float best_alignment = -1;
    float pace = 0;
    for (Index e = first_edges_[node]; e < first_edges_[node + 1]; ++e) {
      const auto step = scaled_points_.row(edges_[e].to) - scaled_points_.row(node);
      const float extent = step.norm();
      const float alignment = std::abs(step.dot(place - scaled_points_.row(node))) / extent;
      if (alignment > best_alignment) std::tie(best_alignment, pace) = std::pair(alignment, edges_[e].length / extent);
    }
    attached.push_back({static_cast<std::int32_t>(node), pace * std::sqrt(square)});
  }
  return attached;
}

float Roadmap::reach(const Tree& tree, const std::vector<Edge>& targets) {
  float shortest = unreached;
  for (const Edge& target : targets) shortest = std::min(shortest, tree.distances[target.to] + target.length);
  return shortest;
}

/// A* over the nodes that can lie on a route up to `margin` times the shortest. `ahead(node)` is at most the distance
/// that is left from there.
template <class Ahead>
Roadmap::Tree Roadmap::grow(const std::vector<Edge>& sources, const std::vector<Edge>& targets, float margin,
                            const Ahead& ahead) const {
  const Index runs = ceil_div(points_.rows(), run_nodes);
  Tree tree{std::vector(runs * run_nodes, unreached), std::vector(points_.rows(), no_parent), sources};
  Frontier frontier(points_.rows());
  const auto offer = [&](std::int32_t node, float distance, std::int32_t parent) {
    if (frontier.is_closed(node)) return;
    tree.distances[node] = distance;
    tree.parents[node] = parent;
    if (const float total = distance + ahead(node); total < unreached) frontier.lower(node, total);
  };
  for (const Edge& source : sources) {
    if (source.length < tree.distances[source.to]) offer(source.to, source.length, no_parent);
  }
  std::vector<Edge> better;
  while (!frontier.empty() && frontier.least_key() <= margin * reach(tree, targets)) {
    const std::int32_t node = frontier.pop();
    const std::span edges(edges_.data() + first_edges_[node], edges_.data() + first_edges_[node + 1]);
    // Which edges improve on a distance cannot be predicted, so they are gathered without a branch.
    if (better.size() < edges.size()) better.resize(edges.size());
    size_t count = 0;
    for (const float distance = tree.distances[node]; const Edge& edge : edges) {
      better[count] = {edge.to, distance + edge.length};
      count += static_cast<size_t>(distance + edge.length < tree.distances[edge.to]);
    }
    for (const Edge& edge : std::span(better).first(count)) offer(edge.to, edge.length, node);
  }
  tree.least = Eigen::Map<const Eigen::ArrayXXf>(tree.distances.data(), run_nodes, runs).colwise().minCoeff();
  return tree;
}

Roadmap::Tree Roadmap::tree(ConstRowView point) const {
  return grow(attach(point), {}, 1, [](std::int32_t /*node*/) { return 0.0F; });
}

Roadmap::Tree Roadmap::tree(const std::vector<Index>& nodes) const {
  std::vector<Edge> sources;
  for (const Index node : nodes) sources.push_back({static_cast<std::int32_t>(node), 0});
  return grow(sources, {}, 1, [](std::int32_t /*node*/) { return 0.0F; });
}

Roadmap::Tree Roadmap::grow_towards(const std::vector<Edge>& sources, const std::vector<Edge>& targets,
                                    float margin) const {
  // The way on is at least bearing − latest, and at least earliest − bearing.
  Bearings earliest = Bearings::Constant(unreached);
  Bearings latest = -earliest;
  for (const Edge& target : targets) {
    earliest = earliest.min(bearings_[target.to] + target.length);
    latest = latest.max(bearings_[target.to] - target.length);
  }
  return grow(sources, targets, margin, [&](std::int32_t node) {
    return std::max(0.0F, (bearings_[node] - latest).max(earliest - bearings_[node]).maxCoeff());
  });
}

Matrix Roadmap::lengths(ConstMatrixView a, ConstMatrixView b) const {
  std::vector<std::vector<Edge>> ends(b.rows());
  parallel_for(b.rows(), [&](Index j) { ends[j] = attach(b.row(j)); });
  Matrix result(a.rows(), b.rows());
  parallel_for(a.rows(), [&](Index i) {
    const Tree whole = tree(a.row(i));
    for (Index j = 0; j < b.rows(); ++j) result(i, j) = unit_ * reach(whole, ends[j]);
  });
  return result;
}

Route Roadmap::route_through(Index via, ConstRowView a, const Tree& from_a, ConstRowView b, const Tree& from_b) const {
  const double total = static_cast<double>(from_a.distances[via]) + from_b.distances[via];
  std::vector<std::pair<Index, double>> stops;
  for (Index node = via; node != no_parent; node = from_a.parents[node])
    stops.emplace_back(node, from_a.distances[node]);
  std::ranges::reverse(stops);
  for (Index node = from_b.parents[via]; node != no_parent; node = from_b.parents[node]) {
    stops.emplace_back(node, total - from_b.distances[node]);
  }
  const Index count = std::ssize(stops);
  Route route{Matrix(count + 2, points_.cols()), Vector(count + 1)};
  route.nodes.row(0) = a;
  route.nodes.row(count + 1) = b;
  for (Index i = 0; i <= count; ++i) {
    if (i < count) route.nodes.row(i + 1) = points_.row(stops[i].first);
    route.lengths[i] = unit_ * std::max(0.0, (i < count ? stops[i].second : total) - (i > 0 ? stops[i - 1].second : 0));
  }
  return route;
}

/// The last node of the shortest route, then a node on each other. A stretch that both trees share is a geodesic of the
/// graph from end to end, and a long one marks a route that cannot be shortened locally (the plateaus of Abraham,
/// Delling, Goldberg and Werneck, 2013).
std::vector<std::int32_t> Roadmap::find_vias(const Tree& from_a, const Tree& from_b, float margin) const {
  const auto through = [&](std::int32_t node) { return from_a.distances[node] + from_b.distances[node]; };
  std::vector<std::int32_t> vias{
      std::ranges::min(from_b.sources, {}, [&](const Edge& end) { return through(end.to); }).to};
  const float shortest = through(vias[0]);
  if (shortest == unreached) return {};
  // Whether both trees have the edge from a node towards b.
  const auto is_shared = [&](std::int32_t node) {
    return from_b.parents[node] != no_parent && from_a.parents[from_b.parents[node]] == node;
  };
  const auto follow_plateau = [&](std::int32_t end) {
    const float enough = from_b.distances[end] + static_cast<float>(least_plateau) * shortest;
    for (std::int32_t node = end; from_a.parents[node] != no_parent && from_b.parents[from_a.parents[node]] == node;) {
      node = from_a.parents[node];
      if (from_b.distances[node] >= enough) return vias.push_back(node);
    }
  };
  for (Index run = 0; run < from_a.least.size(); ++run) {
    if (from_a.least[run] + from_b.least[run] > margin * shortest) continue;
    for (auto node = static_cast<std::int32_t>(run * run_nodes); node < (run + 1) * run_nodes; ++node) {
      if (through(node) > margin * shortest || !is_shared(node)) continue;
      // The plateau that reaches b is the shortest route.
      const std::int32_t next = from_b.parents[node];
      if (next != vias[0] && !is_shared(next)) follow_plateau(next);
    }
  }
  std::stable_sort(vias.begin() + 1, vias.end(),
                   [&](std::int32_t a, std::int32_t b) { return through(a) < through(b); });
  return vias;
}

std::vector<Route> Roadmap::routes(ConstRowView a, ConstRowView b, Index count, double slack, const Tree* whole_a,
                                   const Tree* whole_b) const {
  const auto margin = static_cast<float>(1 + slack + 1e-5);
  Tree own_a;
  Tree own_b;
  const Tree& from_a = whole_a != nullptr ? *whole_a : own_a;
  const Tree& from_b = whole_b != nullptr ? *whole_b : own_b;
  if (whole_a == nullptr || whole_b == nullptr) {
    const std::vector<Edge> near_a = attach(a);
    const std::vector<Edge> near_b = attach(b);
    if (near_a.empty()) return {};
    if (whole_a == nullptr && whole_b == nullptr) own_a = grow_towards(near_a, near_b, margin);
    if (whole_b == nullptr)
      own_b = grow(near_b, near_a, margin, [&](std::int32_t node) { return from_a.distances[node]; });
    if (whole_a == nullptr && whole_b != nullptr)
      own_a = grow(near_a, near_b, margin, [&](std::int32_t node) { return from_b.distances[node]; });
  }
  if (from_b.sources.empty()) return {};
  const std::vector<std::int32_t> vias = find_vias(from_a, from_b, margin);
  std::vector<Route> found;
  for (const Index via : vias) {
    if (std::ranges::all_of(found, [&](const Route& other) { return parts_from(via, from_a, from_b, other); }))
      found.push_back(route_through(via, a, from_a, b, from_b));
    if (std::ssize(found) == count) break;
  }
  return found;
}

bool Roadmap::parts_from(Index via, const Tree& from_a, const Tree& from_b, const Route& other) const {
  // The other route, at each third of its steps.
  const Index marks = 3 * other.lengths.size() + 1;
  const auto is_near = [&](Index node, Index mark) {
    const Index i = std::min(mark / 3, other.lengths.size() - 1);
    const double t = static_cast<double>(mark - 3 * i) / 3;
    double square = 0;
    for (Index axis = 0; axis < points_.cols(); ++axis) {
      const double theirs = (1 - t) * other.nodes(i, axis) + t * other.nodes(i + 1, axis);
      square += std::pow((theirs - points_(node, axis)) * inverse_scale_[axis], 2);
    }
    return square <= std::pow(2 * spacings_[node], 2);
  };
  for (const Tree* tree : {&from_a, &from_b}) {
    // The search goes on from the mark that was near the node before, in the same direction.
    const Index stride = tree == &from_a ? -1 : 1;
    Index mark = tree == &from_a ? marks - 1 : 0;
    for (Index node = via; node != no_parent; node = tree->parents[node]) {
      for (Index tried = 1; !is_near(node, mark); ++tried) {
        if (tried == marks) return true;
        mark += stride;
        if (mark < 0 || mark == marks) mark -= stride * marks;
      }
    }
  }
  return false;
}

}  // namespace geodesica

#include "geodesica/geodesic/roadmap.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <queue>


namespace geodesica {
namespace {

/// As a share of the shortest route.
constexpr double least_plateau = 0.1;
constexpr float unreached = std::numeric_limits<float>::infinity();
constexpr std::int32_t no_parent = -1;

}  // namespace

/// Shortest routes from one point.
struct Roadmap::Tree {
  std::vector<float> distances;
  std::vector<std::int32_t> parents;
  std::vector<std::int32_t> settled;  ///< In the order of their distances.
  float shortest = unreached;         ///< To the other point.
};

Roadmap::Roadmap(Matrix points, std::span<const Link> links, const Vector& lengths, const RowVector& scale)
    : points_(std::move(points)),
      inverse_scale_(scale.cwiseInverse()),
      scaled_points_((points_ * inverse_scale_.asDiagonal()).cast<float>()),
      first_edges_(points_.rows() + 2, 0) {
  double longest = 0;
  for (Index i = 0; i < lengths.size(); ++i) {
    if (!std::isfinite(lengths[i])) continue;
    longest = std::max(longest, lengths[i]);
    for (const Index end : {links[i].from, links[i].to}) ++first_edges_[end + 2];
  }
  if (longest > 0) unit_ = longest * 1e-20;
  std::partial_sum(first_edges_.begin(), first_edges_.end(), first_edges_.begin());
  edges_.resize(first_edges_.back());
  for (Index i = 0; i < lengths.size(); ++i) {
    if (!std::isfinite(lengths[i])) continue;
    const auto length = static_cast<float>(lengths[i] / unit_);
    edges_[first_edges_[links[i].from + 1]++] = {static_cast<std::int32_t>(links[i].to), length};
    edges_[first_edges_[links[i].to + 1]++] = {static_cast<std::int32_t>(links[i].from), length};
  }
}

/// Joins a point to the nearest nodes, each at the pace of that node's edge in the most similar direction.
std::vector<Roadmap::Edge> Roadmap::attach(ConstRowView point) const {
  const Eigen::RowVectorXf place = point.cwiseProduct(inverse_scale_).cast<float>();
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

/// Dijkstra's algorithm, over the nodes that can lie on a route within the slack.
Roadmap::Tree Roadmap::grow(const std::vector<Edge>& sources, const std::vector<Edge>& targets, double slack,
                            const Tree* opposite) const {
  Tree tree{std::vector(points_.rows(), unreached), std::vector(points_.rows(), no_parent)};
  if (opposite != nullptr) tree.shortest = opposite->shortest;
  const auto margin = static_cast<float>(1 + slack + 1e-5);
  using Entry = std::pair<float, std::int32_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  const auto reach = [&](std::int32_t node, float distance, std::int32_t parent) {
    if (distance >= tree.distances[node]) return;
    if (opposite != nullptr && distance + opposite->distances[node] > margin * tree.shortest) return;
    tree.distances[node] = distance;
    tree.parents[node] = parent;
    queue.emplace(distance, node);
  };
  for (const Edge& source : sources) reach(source.to, source.length, no_parent);
  while (!queue.empty() && queue.top().first <= margin * tree.shortest) {
    const auto [distance, node] = queue.top();
    queue.pop();
    if (distance > tree.distances[node]) continue;
    tree.settled.push_back(node);
    for (const Edge& target : targets) {
      if (target.to == node) tree.shortest = std::min(tree.shortest, distance + target.length);
    }
    for (Index e = first_edges_[node]; e < first_edges_[node + 1]; ++e)
      reach(edges_[e].to, distance + edges_[e].length, node);
  }
  return tree;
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

std::vector<Route> Roadmap::routes(ConstRowView a, ConstRowView b, Index count, double slack) const {
  const std::vector<Edge> near_a = attach(a);
  const std::vector<Edge> near_b = attach(b);
  const Tree from_a = grow(near_a, near_b, slack, nullptr);
  if (from_a.shortest == unreached) return {};
  const Tree from_b = grow(near_b, {}, slack, &from_a);

  // A stretch that both trees share is a geodesic of the graph from end to end, and a long one marks a route that
  // cannot be shortened locally (the plateaus of Abraham, Delling, Goldberg and Werneck, 2013).
  const auto through = [&](Index node) { return from_a.distances[node] + from_b.distances[node]; };
  std::vector<std::int32_t> vias{std::ranges::min(from_b.settled, {}, through)};
  std::vector<float> shared(points_.rows(), 0);
  const auto long_enough = static_cast<float>(least_plateau) * from_a.shortest;
  for (const std::int32_t node : from_b.settled) {
    const std::int32_t next = from_b.parents[node];
    if (next == no_parent || from_a.parents[next] != node) continue;
    shared[node] = shared[next] + from_b.distances[node] - from_b.distances[next];
    if (shared[node] >= long_enough && shared[next] < long_enough) vias.push_back(node);
  }
  std::ranges::stable_sort(vias, {}, through);
  std::vector<Route> found;
  for (const Index via : vias) {
    Route route = route_through(via, a, from_a, b, from_b);
    if (std::ranges::all_of(found, [&](const Route& other) { return parts_from(route, other); })) found.push_back(std::move(route));
    if (std::ssize(found) == count) break;
  }
  return found;
}

bool Roadmap::parts_from(const Route& route, const Route& other) const {
  const Matrix theirs = fill_up(other.nodes, 3 * other.nodes.rows()) * inverse_scale_.asDiagonal();
  for (Index i = 0; i < route.nodes.rows(); ++i) {
    const RowVector node = route.nodes.row(i).cwiseProduct(inverse_scale_);
    if ((theirs.rowwise() - node).rowwise().squaredNorm().minCoeff() > 4) return true;
  }
  return false;
}

}  // namespace geodesica

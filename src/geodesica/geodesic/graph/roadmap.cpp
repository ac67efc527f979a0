#include "geodesica/geodesic/graph/roadmap.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "geodesica/core/indices.h"
#include "geodesica/core/parallel.h"

namespace geodesica {
namespace {

/// As a share of the shortest route.
constexpr double least_plateau = 0.1;
constexpr Index run_nodes = 16;
constexpr std::int32_t no_parent = Graph::no_parent;

}  // namespace

struct Roadmap::Meeting {
  [[nodiscard]] float through(std::int32_t node) const { return from_a->distances[node] + from_b->distances[node]; }
  /// Whether both trees have the edge from a node towards b.
  [[nodiscard]] bool is_shared(std::int32_t node) const {
    return from_b->parents[node] != no_parent && from_a->parents[from_b->parents[node]] == node;
  }
  [[nodiscard]] std::vector<std::int32_t> find_vias(float margin) const;

  const Graph::Tree* from_a;
  const Graph::Tree* from_b;
  std::vector<std::int32_t> nodes;
};

Roadmap::Roadmap(Matrix points, std::span<const Graph::Road> roads, const RowVector& scale, Vector spacings,
                 Locate locate)
    : graph_(points.rows(), roads),
      points_(std::move(points)),
      inverse_scale_(scale.cwiseInverse()),
      scaled_points_(((points_.rowwise() - points_.row(0)) * inverse_scale_.asDiagonal()).cast<float>()),
      spacings_(std::move(spacings)),
      locate_(std::move(locate)),
      bearings_(points_.rows(), Bearings::Zero()) {}

// Each landmark is the node farthest from those before, in the latent space (Goldberg and Harrelson, 2005).
void Roadmap::add_landmarks() {
  Eigen::ArrayXf gaps = (scaled_points_.rowwise() - scaled_points_.row(points_.rows() / 2)).rowwise().squaredNorm();
  std::array<Index, Bearings::SizeAtCompileTime> landmarks{};
  for (Index& landmark : landmarks) {
    gaps.maxCoeff(&landmark);
    gaps = gaps.min((scaled_points_.rowwise() - scaled_points_.row(landmark)).rowwise().squaredNorm().array());
  }
  parallel_for(std::ssize(landmarks), [&](Index k) {
    const Graph::Tree whole = graph_.search(attach(points_.row(landmarks[k])));
    for (Index node = 0; node < points_.rows(); ++node)
      bearings_[node][k] = whole.distances[node] < Graph::unreached ? whole.distances[node] : 0;
  });
}

/// Joins a point to the nearest nodes, each at the speed of that node's edge in the most similar direction.
Roadmap::Edges Roadmap::attach(ConstRowView point) const {
  const Eigen::RowVectorXf place = (point - points_.row(0)).cwiseProduct(inverse_scale_).cast<float>();
  const size_t wanted = place.size() == 2 ? 4 : 8;
  std::vector<std::pair<float, Index>> nearest;
  const auto consider = [&](Index node) {
    const std::pair entry((scaled_points_.row(node) - place).squaredNorm(), node);
    if ((nearest.size() == wanted && entry >= nearest.back()) || graph_.edges(node).empty()) return;
    nearest.insert(std::ranges::upper_bound(nearest, entry), entry);
    nearest.resize(std::min(wanted, nearest.size()));
  };
  if (const Index home = locate_ ? locate_(point) : -1; home >= 0) {
    consider(home);
    for (const Graph::Edge& edge : graph_.edges(home)) consider(edge.to);
  }
  for (Index node = nearest.empty() ? 0 : points_.rows(); node < points_.rows(); ++node) consider(node);
  Edges attached;
  for (const auto& [square, node] : nearest) {
    const float* const here = scaled_points_.row(node).data();
    float best_alignment = -1;
    float speed = 0;
    for (const Graph::Edge& edge : graph_.edges(node)) {
      float along = 0;
      float extent = 0;
      for (Index axis = 0; axis < place.size(); ++axis) {
        const float step = scaled_points_(edge.to, axis) - here[axis];
        along += step * (place[axis] - here[axis]);
        extent += step * step;
      }
      if (along * along <= best_alignment * extent) continue;
      std::tie(best_alignment, speed) = std::pair(along * along / extent, edge.length / std::sqrt(extent));
    }
    attached.push_back({static_cast<std::int32_t>(node), speed * std::sqrt(square)});
  }
  return attached;
}

Roadmap::Tree Roadmap::tree(ConstRowView point) const {
  Tree whole{graph_.search(attach(point)),
             Eigen::ArrayXf::Constant(ceil_div(points_.rows(), run_nodes), Graph::unreached)};
  for (Index node = 0; node < points_.rows(); ++node)
    whole.least[node / run_nodes] = std::min(whole.least[node / run_nodes], whole.distances[node]);
  return whole;
}

Graph::Tree Roadmap::search_towards(const Edges& sources, const Edges& targets, float margin) const {
  // The way on is at least bearing − latest, and at least earliest − bearing.
  Bearings earliest = Bearings::Constant(Graph::unreached);
  Bearings latest = -earliest;
  for (const Graph::Edge& target : targets) {
    earliest = earliest.min(bearings_[target.to] + target.length);
    latest = latest.max(bearings_[target.to] - target.length);
  }
  const auto ahead = [&](std::int32_t node) {
    return std::max(0.0F, (bearings_[node] - latest).max(earliest - bearings_[node]).maxCoeff());
  };
  return graph_.search(sources, targets, margin, ahead, [](std::int32_t /*node*/) { return true; });
}

Matrix Roadmap::lengths(ConstMatrixView a, ConstMatrixView b) const {
  std::vector<Edges> ends(b.rows());
  parallel_for(b.rows(), [&](Index j) { ends[j] = attach(b.row(j)); });
  Matrix result(a.rows(), b.rows());
  parallel_for(a.rows(), [&](Index i) {
    const Graph::Tree whole = graph_.search(attach(a.row(i)));
    for (Index j = 0; j < b.rows(); ++j) result(i, j) = graph_.unit() * whole.reach(ends[j]);
  });
  return result;
}

Route Roadmap::route_through(Index via, ConstRowView a, ConstRowView b, const Meeting& meeting) const {
  const Graph::Tree& from_a = *meeting.from_a;
  const Graph::Tree& from_b = *meeting.from_b;
  const double total = static_cast<double>(from_a.distances[via]) + from_b.distances[via];
  std::vector<std::pair<Index, double>> stops;
  for (Index node = via; node != no_parent; node = from_a.parents[node])
    stops.emplace_back(node, from_a.distances[node]);
  std::ranges::reverse(stops);
  for (Index node = from_b.parents[via]; node != no_parent; node = from_b.parents[node])
    stops.emplace_back(node, total - from_b.distances[node]);
  const Index count = std::ssize(stops);
  Route route{Matrix(count + 2, points_.cols()), Vector(count + 1)};
  route.nodes.row(0) = a;
  route.nodes.row(count + 1) = b;
  for (Index i = 0; i <= count; ++i) {
    if (i < count) route.nodes.row(i + 1) = points_.row(stops[i].first);
    route.lengths[i] =
        graph_.unit() * std::max(0.0, (i < count ? stops[i].second : total) - (i > 0 ? stops[i - 1].second : 0));
  }
  return route;
}

/// The last node of the shortest route, then a node on each other. A stretch that both trees share is a geodesic of the
/// graph from end to end, and a long one marks a route that cannot be shortened locally (the plateaus of Abraham,
/// Delling, Goldberg and Werneck, 2013).
std::vector<std::int32_t> Roadmap::Meeting::find_vias(float margin) const {
  std::vector<std::int32_t> vias{
      std::ranges::min(from_b->sources, {}, [&](const Graph::Edge& end) { return through(end.to); }).to};
  const float shortest = through(vias[0]);
  if (shortest == Graph::unreached) return {};
  const auto follow_plateau = [&](std::int32_t node) {
    const float enough = from_b->distances[node] + static_cast<float>(least_plateau) * shortest;
    while (from_a->parents[node] != no_parent && from_b->parents[from_a->parents[node]] == node) {
      node = from_a->parents[node];
      if (from_b->distances[node] >= enough) return vias.push_back(node);
    }
  };
  for (const std::int32_t node : nodes) {
    if (through(node) > margin * shortest || !is_shared(node)) continue;
    // The plateau that reaches b is the shortest route.
    const std::int32_t next = from_b->parents[node];
    if (next != vias[0] && !is_shared(next)) follow_plateau(next);
  }
  std::ranges::sort(vias.begin() + 1, vias.end(), {},
                    [&](std::int32_t node) { return std::pair(through(node), node); });
  return vias;
}

std::vector<Route> Roadmap::routes(ConstRowView a, ConstRowView b, Index count, double slack, const Tree* whole_a,
                                   const Tree* whole_b) const {
  const auto margin = static_cast<float>(1 + slack + 1e-5);
  Graph::Tree own_a;
  Graph::Tree own_b;
  Meeting meeting{whole_a != nullptr ? whole_a : &own_a, whole_b != nullptr ? whole_b : &own_b};
  const Edges near_a = whole_a != nullptr ? whole_a->sources : attach(a);
  const Edges near_b = whole_b != nullptr ? whole_b->sources : attach(b);
  if (near_a.empty() || near_b.empty()) return {};
  // The other end's tree is an exact guide, so this search visits just the nodes within the margin.
  const auto search_back = [&](const Edges& sources, const Edges& targets, const Graph::Tree& other) {
    const auto note = [&](std::int32_t node) { return meeting.nodes.push_back(node), true; };
    return graph_.search(sources, targets, margin, [&](std::int32_t node) { return other.distances[node]; }, note);
  };
  if (whole_b == nullptr) {
    if (whole_a == nullptr) own_a = search_towards(near_a, near_b, margin);
    own_b = search_back(near_b, near_a, *meeting.from_a);
  } else if (whole_a == nullptr) {
    own_a = search_back(near_a, near_b, *whole_b);
  } else {
    const float longest = margin * whole_a->reach(near_b);
    for (Index run = 0; run < whole_a->least.size(); ++run) {
      if (whole_a->least[run] + whole_b->least[run] > longest) continue;
      for (Index node = run * run_nodes; node < std::min((run + 1) * run_nodes, points_.rows()); ++node)
        meeting.nodes.push_back(static_cast<std::int32_t>(node));
    }
  }
  std::vector<Route> found;
  for (const Index via : meeting.find_vias(margin)) {
    if (std::ranges::all_of(found, [&](const Route& other) { return parts_from(via, meeting, other); }))
      found.push_back(route_through(via, a, b, meeting));
    if (std::ssize(found) == count) break;
  }
  return found;
}

bool Roadmap::parts_from(Index via, const Meeting& meeting, const Route& other) const {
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
  for (const Graph::Tree* tree : {meeting.from_a, meeting.from_b}) {
    // The search goes on from the mark that was near the node before, in the same direction.
    const Index stride = tree == meeting.from_a ? -1 : 1;
    Index mark = tree == meeting.from_a ? marks - 1 : 0;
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

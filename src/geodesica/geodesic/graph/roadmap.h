#pragma once

#include <functional>

#include "geodesica/geodesic/graph/graph.h"
#include "geodesica/manifold/curve.h"

namespace geodesica {

/// A chain of points with an estimate of each segment's length.
struct Route {
  Matrix nodes;
  Vector lengths;
};

/// A graph over the latent space with measured edges. Its shortest routes tell on which side of each ridge a
/// geodesic passes, which no local search can find out.
class Roadmap {
 public:
  /// The shortest routes from one point.
  struct Tree : Graph::Tree {
    Eigen::ArrayXf least;  ///< If the tree is whole, the least distance in each run of nodes.
  };
  /// A node at or beside a point, or −1. It saves comparing the point with all nodes.
  using Locate = std::function<Index(ConstRowView)>;

  /// `scale` has a unit for each axis, and `spacings` the distance from each point to its neighbours, in those units.
  Roadmap(Matrix points, std::span<const Graph::Road> roads, const RowVector& scale, Vector spacings,
          Locate locate = {});

  [[nodiscard]] const Graph& graph() const { return graph_; }
  /// The shortest route, then up to `count` − 1 that pass elsewhere and are at most the share `slack` longer.
  /// None if the graph does not join the points. A point's whole tree, if it is at hand, saves a search.
  [[nodiscard]] std::vector<Route> routes(ConstRowView a, ConstRowView b, Index count, double slack,
                                          const Tree* whole_a = nullptr, const Tree* whole_b = nullptr) const;
  [[nodiscard]] Tree tree(ConstRowView point) const;
  /// Makes later searches faster, at the cost of eight.
  void add_landmarks();
  /// The lengths of the shortest routes from each of `a` to each of `b`; infinite where there is none.
  [[nodiscard]] Matrix lengths(ConstMatrixView a, ConstMatrixView b) const;

 private:
  using Edges = std::vector<Graph::Edge>;
  using Bearings = Eigen::Array<float, 8, 1>;
  /// The trees from both ends of a pair, and the nodes that lie on routes within the margin.
  struct Meeting;

  [[nodiscard]] Edges attach(ConstRowView point) const;
  [[nodiscard]] Graph::Tree search_towards(const Edges& sources, const Edges& targets, float margin) const;
  [[nodiscard]] Route route_through(Index via, ConstRowView a, ConstRowView b, const Meeting& meeting) const;
  /// Whether the route through `via` is somewhere more than two of its own steps from the other.
  [[nodiscard]] bool parts_from(Index via, const Meeting& meeting, const Route& other) const;

  Graph graph_;
  Matrix points_;
  RowVector inverse_scale_;
  FloatMatrix scaled_points_;  ///< From the first point on.
  Vector spacings_;
  Locate locate_;
  std::vector<Bearings> bearings_;  ///< Each node's distances from some landmarks, which bound those between nodes.
};

}  // namespace geodesica

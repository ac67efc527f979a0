#pragma once

#include <cstdint>

#include "geodesica/geodesic/metric.h"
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
  struct Edge {
    std::int32_t to;
    float length;
  };

  /// Shortest routes from one point.
  struct Tree {
    std::vector<float> distances;  ///< Padded to whole runs.
    std::vector<std::int32_t> parents;
    std::vector<Edge> sources;
    Eigen::ArrayXf least;  ///< The least distance in each run of nodes.
  };

  struct Road {
    Index from;
    Index to;
    double length;
  };

  /// A road whose length is not finite is left out. `scale` has a unit for each axis, and `spacings` the distance from
  /// each point to its neighbours, in those units.
  Roadmap(Matrix points, std::span<const Road> roads, const RowVector& scale, Vector spacings);

  /// The shortest route, then up to `count` − 1 that pass elsewhere and are at most the share `slack` longer.
  /// None if the graph does not join the points. A point's whole tree, if it is at hand, saves a search.
  [[nodiscard]] std::vector<Route> routes(ConstRowView a, ConstRowView b, Index count, double slack,
                                          const Tree* whole_a = nullptr, const Tree* whole_b = nullptr) const;
  [[nodiscard]] Tree tree(ConstRowView point) const;
  /// From the nearest of some nodes.
  [[nodiscard]] Tree tree(const std::vector<Index>& nodes) const;
  [[nodiscard]] Index nodes() const { return points_.rows(); }
  /// What a distance of 1 in a tree stands for.
  [[nodiscard]] double unit() const { return unit_; }
  /// Makes later searches faster, at the cost of eight.
  void add_landmarks();
  /// The lengths of the shortest routes from each of `a` to each of `b`; infinite where there is none.
  [[nodiscard]] Matrix lengths(ConstMatrixView a, ConstMatrixView b) const;

 private:
  using Bearings = Eigen::Array<float, 8, 1>;

  [[nodiscard]] std::vector<Edge> attach(ConstRowView point) const;
  template <class Ahead>
  [[nodiscard]] Tree grow(const std::vector<Edge>& sources, const std::vector<Edge>& targets, float margin,
                          const Ahead& ahead) const;
  [[nodiscard]] Tree grow_towards(const std::vector<Edge>& sources, const std::vector<Edge>& targets,
                                  float margin) const;
  [[nodiscard]] std::vector<std::int32_t> find_vias(const Tree& from_a, const Tree& from_b, float margin) const;
  [[nodiscard]] static float reach(const Tree& tree, const std::vector<Edge>& targets);
  [[nodiscard]] Route route_through(Index via, ConstRowView a, const Tree& from_a, ConstRowView b,
                                    const Tree& from_b) const;
  /// Whether the route through `via` is somewhere more than two of its own steps from the other.
  [[nodiscard]] bool parts_from(Index via, const Tree& from_a, const Tree& from_b, const Route& other) const;

  Matrix points_;
  RowVector inverse_scale_;
  Eigen::MatrixXf scaled_points_;  ///< From the first point on.
  Vector spacings_;
  std::vector<Index> first_edges_;
  std::vector<Edge> edges_;
  std::vector<Bearings> bearings_;  ///< Each node's distances from some landmarks, which bound those between nodes.
  double unit_ = 1;                 ///< Of the edges' lengths, so that they fit a float.
};

class MetricGrid;
struct CodeRegion;

/// Joins the centres of a grid's leaves, in 32 directions in the plane and 98 in space. Where the metric is isotropic,
/// a line between two of those is overstated by at most 1.3% and 5%.
[[nodiscard]] Roadmap grid_roadmap(const MetricGrid& grid, const Metric& metric);
/// The same between leaves that touch, and without a row of the decoder.
[[nodiscard]] Roadmap rough_roadmap(const MetricGrid& grid);

/// A route without the nodes that a straight line on the grid does better without, as long as it keeps about
/// `segments` segments.
[[nodiscard]] Route pull_taut(const MetricGrid& grid, const Route& route, Index segments);

/// Links each of at most 256 codes to its nearest ones.
[[nodiscard]] Roadmap code_roadmap(const Metric& metric, const CodeRegion& region);

}  // namespace geodesica

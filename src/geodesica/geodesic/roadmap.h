#pragma once

#include <cstdint>

#include "geodesica/manifold/curve.h"
#include "geodesica/geodesic/metric.h"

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
  /// A link whose length is not finite is left out. `scale` has, for each axis, the extent of a unit step.
  Roadmap(Matrix points, std::span<const Link> links, const Vector& lengths, const RowVector& scale);

  /// The shortest route, then up to `count` − 1 that pass elsewhere and are at most the share `slack` longer.
  /// None if the graph does not join the points.
  [[nodiscard]] std::vector<Route> routes(ConstRowView a, ConstRowView b, Index count, double slack) const;

 private:
  struct Edge {
    std::int32_t to;
    float length;
  };
  struct Tree;

  [[nodiscard]] std::vector<Edge> attach(ConstRowView point) const;
  [[nodiscard]] Tree grow(const std::vector<Edge>& sources, const std::vector<Edge>& targets, double slack,
                          const Tree* opposite) const;
  [[nodiscard]] Route route_through(Index via, ConstRowView a, const Tree& from_a, ConstRowView b,
                                    const Tree& from_b) const;

  /// Whether the route is somewhere more than two unit steps from the other.
  [[nodiscard]] bool parts_from(const Route& route, const Route& other) const;

  Matrix points_;
  RowVector inverse_scale_;
  Eigen::MatrixXf scaled_points_;
  std::vector<Index> first_edges_;
  std::vector<Edge> edges_;
  double unit_ = 1;  ///< Of the edges' lengths, so that they fit a float.
};

/// A grid of about `cells` cells in the box from `low` to `high`, in two or three dimensions.
[[nodiscard]] Roadmap grid_roadmap(const Metric& metric, ConstRowView low, ConstRowView high, Index cells);

/// Links each of at most 1,024 codes to its nearest ones.
[[nodiscard]] Roadmap neighbor_roadmap(const Metric& metric, ConstMatrixView codes);

}  // namespace geodesica

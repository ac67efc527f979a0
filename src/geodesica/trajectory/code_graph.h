#pragma once

#include "geodesica/geodesic/context/solver_context.h"

namespace geodesica::trajectory {

/// The distinct codes, each joined to its nearest by chord. Clusters that this leaves apart are joined where they are
/// nearest.
class CodeGraph {
 public:
  /// The context must outlive this.
  CodeGraph(const SolverContext& context, const Matrix& codes);

  /// For each pair, the chain of codes with the least sum of cubed chords, centred, with its two ends. It has no
  /// nodes if the metric is not defined on any.
  [[nodiscard]] std::vector<Route> routes(ConstMatrixView from, ConstMatrixView to) const;

 private:
  struct Edge {
    Index to;
    double chord;
  };
  using Edges = std::vector<Edge>;
  struct Tree;

  void join(Index from, Index to, double chord);
  [[nodiscard]] std::vector<std::vector<Index>> clusters() const;
  void join_clusters();
  /// The edges from each point to its nearest codes.
  [[nodiscard]] std::vector<Edges> attach(ConstMatrixView points) const;
  [[nodiscard]] double cost(double chord) const;
  [[nodiscard]] Tree grow(const Edges& sources) const;
  [[nodiscard]] Route route(const Tree& tree, ConstRowView a, ConstRowView b, const Edges& targets) const;

  /// Moves each code of a chain to the mean of those around it, and drops one that shares most of those with another.
  void center(Route& route) const;

  const Metric& metric_;
  Matrix points_;
  ConstantMetric flattening_;
  Matrix flat_;
  std::vector<Edges> edges_;
  double unit_ = 1;  ///< The longest chord, so that cubes stay in range.
};

}  // namespace geodesica::trajectory

#pragma once

#include "geodesica/geodesic/context/solver_context.h"

namespace geodesica::trajectory {

/// Routes on the graph of all distinct codes.
class DataRoutes {
 public:
  /// The context must outlive this.
  DataRoutes(const SolverContext& context, const Matrix& codes);

  /// For each pair, the chain of codes with the least sum of cubed chords, centred, with its two ends. It has no
  /// nodes if the metric is not defined on any.
  [[nodiscard]] std::vector<Route> routes(ConstMatrixView from, ConstMatrixView to) const;

 private:
  using Edges = std::vector<Graph::Edge>;

  [[nodiscard]] Graph join_codes();
  [[nodiscard]] double cost(double chord) const;
  /// The edges from each point to its nearest codes.
  [[nodiscard]] std::vector<Edges> attach(ConstMatrixView points) const;
  [[nodiscard]] Matrix chain(const Graph::Tree& tree, ConstRowView a, ConstRowView b, const Edges& targets) const;
  /// Moves each code of a chain to the mean of those around it, and drops one that shares most of those with another.
  [[nodiscard]] Route centered(const Matrix& chain) const;

  const Metric& metric_;
  Matrix points_;
  ConstantMetric flattening_;
  Matrix flat_;
  double usual_chord_ = 1;
  Graph graph_;
};

}  // namespace geodesica::trajectory

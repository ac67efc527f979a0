#pragma once

#include "geodesica/core/matrix.h"
#include "geodesica/net/cpu/program.h"

namespace geodesica {

/// Estimates each column's Shapley value in the outputs of a graph. A walk turns a reference into the row, one column
/// at a time in a random order and then in the reverse one, and credits each column with the change at its step
/// (Štrumbelj and Kononenko, 2014).
class ShapleyWalks {
 public:
  /// The graph has one flat input and one flat output.
  ShapleyWalks(const net::Graph& graph, const Matrix& references);

  /// (outputs, columns): the values, plus an even share of what they lack of the `totals`. Threads may call it at once.
  [[nodiscard]] Matrix shares(const Eigen::RowVectorXf& row, const RowVector& totals) const;

 private:
  FloatMatrix references_;
  std::vector<std::vector<Index>> orders_;  ///< Two for each reference that is used.
  std::unique_ptr<net::Program> program_;
  WorkspacePool<net::Executor> executors_;
};

}  // namespace geodesica

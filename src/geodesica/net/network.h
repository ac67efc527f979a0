#pragma once

#include <memory>
#include <string>
#include <vector>

#include "geodesica/core/matrix.h"
#include "geodesica/net/graph/graph.h"

namespace geodesica::net {

class Program;

/// A trained graph in the form in which it is stored: an ONNX model whose only input holds the graph's inputs side by
/// side. It runs as it was read back, so a model gives the same bytes before and after it is saved.
class Network {
 public:
  Network() = default;
  /// Null inputs are left out.
  Network(const Graph& graph, const std::vector<std::string>& outputs);
  explicit Network(std::string onnx);

  [[nodiscard]] bool empty() const { return !program_; }
  [[nodiscard]] const std::string& onnx() const { return onnx_; }
  [[nodiscard]] const Graph& graph() const { return graph_; }
  /// Whether the input and the outputs have these numbers of values.
  [[nodiscard]] bool maps(Index input, const Shape& outputs) const;

  /// Each part has a row for each row of the first, or one for all, or no columns.
  [[nodiscard]] std::vector<FloatMatrix> operator()(const std::vector<const FloatMatrix*>& parts) const;

 private:
  std::string onnx_;
  Graph graph_;
  std::shared_ptr<const Program> program_;
};

}  // namespace geodesica::net

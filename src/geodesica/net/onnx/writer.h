#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "geodesica/net/graph/graph.h"
#include "geodesica/net/onnx/model.h"

namespace geodesica::onnx {

[[nodiscard]] Attribute attribute(std::string name, Index value);
[[nodiscard]] Attribute attribute(std::string name, Shape values);

/// Adds nodes and weights to a model, under fresh names.
class Writer {
 public:
  explicit Writer(Model& model) : graph_(model.graph), opset_(model.opset) {}

  [[nodiscard]] Index opset() const { return opset_; }
  /// Each gives the name of what it adds.
  std::string node(std::string op, std::vector<std::string> inputs, std::vector<Attribute> attributes = {});
  std::string integers(const Shape& values);
  std::string reals(const Shape& shape, const std::vector<float>& values);
  std::string cast(const std::string& value, Type type);
  /// To the batch axis, then `shape`.
  std::string reshape(const std::string& value, Shape shape);
  /// A name that differs from those of any earlier writer too.
  std::string fresh();

  /// The name of a constant, or of a value that has been written.
  std::string name(const net::Value& value);
  /// Writes a graph without parameters that reads the model's values `inputs`, and adds its outputs to the model's.
  void add_outputs(const net::Graph& graph, const std::vector<std::string>& inputs,
                   const std::vector<std::string>& names);

  /// Names the last node's output.
  void finish(const std::string& name) { nodes_.back().outputs = {name}; }
  /// Moves the nodes into the model.
  void insert(bool at_front);

 private:
  /// Adds the nodes that compute a value from its inputs, and gives the name of the result.
  std::string write(const net::Node& value);

  Graph& graph_;
  Index opset_;
  std::vector<Node> nodes_;
  std::unordered_map<net::Value, std::string> names_;
  int next_ = 0;
};

/// Whether a value's own operator can be written. Those of `fit` all can.
[[nodiscard]] bool can_write(const net::Value& value);

/// The bytes of a model that runs a graph with one input on a batch. Parameters count with their present values.
[[nodiscard]] std::string export_graph(const net::Graph& graph, const std::string& input,
                                       const std::vector<std::string>& outputs);

}  // namespace geodesica::onnx

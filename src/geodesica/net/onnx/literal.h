#pragma once

#include <unordered_map>

#include "geodesica/net/graph/graph.h"
#include "geodesica/net/onnx/model.h"

namespace geodesica::onnx {

/// A model as it is written: its graph takes a whole batch, and no axis is special.
struct Literal {
  net::Graph graph;
  std::unordered_map<net::Value, const Node*> origins;  ///< The model's node that made each value.
};

/// `shape` is that of the model's only input. Throws InputError, naming the node.
[[nodiscard]] Literal read_literally(const Model& model, const Shape& shape);

}  // namespace geodesica::onnx

#pragma once

#include "geodesica/net/graph.h"
#include "geodesica/net/onnx/model.h"

namespace geodesica::onnx {

/// The graph of what a model with one input does to one row of a batch: the input and the outputs lose their
/// batch axis. Shapes, constants, biases and BatchNorm are folded. Throws InputError, naming the node.
[[nodiscard]] net::Graph lower(const Model& model);

}  // namespace geodesica::onnx

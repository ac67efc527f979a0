#pragma once

#include "geodesica/net/graph/graph.h"
#include "geodesica/net/onnx/model.h"

namespace geodesica::onnx {

/// The graph of what a model with one input does to one row of a batch: the input and the outputs lose their
/// batch axis. Shapes, constants, biases and BatchNorm are folded. Throws InputError, naming the node.
[[nodiscard]] net::Graph lower(const Model& model);

/// Throws InputError unless that graph gives the rows that the model, read literally, gives for a batch of random
/// codes. It cannot if rows affect each other.
void require_independent_rows(const Model& model);

}  // namespace geodesica::onnx

#pragma once

#include "geodesica/net/graph/graph.h"

namespace geodesica::net {

/// Moves a constant scale or shift of each channel (a bias, a BatchNorm) into the weights of the layer before it.
[[nodiscard]] Graph fold_layers(const Graph& graph);

}  // namespace geodesica::net

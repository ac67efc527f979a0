#pragma once

#include "geodesica/net/graph/graph.h"

namespace geodesica::net {

/// J·tangents: one expression for each output of `graph`, given one tangent for each input.
[[nodiscard]] Values jvp(const Graph& graph, const Values& tangents);

/// Jᵀ·cotangents: one expression for each input of `graph`, given one cotangent for each output.
[[nodiscard]] Values vjp(const Graph& graph, const Values& cotangents);

/// A layer with a parameter, and the cotangent of its output. The layer's input and that cotangent give its share of
/// the parameter's gradient.
struct LayerUse {
  Value layer;
  Value cotangent;
};

/// Every way in which `loss`, a single number, depends on `parameters`.
[[nodiscard]] std::vector<LayerUse> layer_uses(const Value& loss, const Values& parameters);

/// New inputs with the shapes of `values`, to serve as tangents or cotangents.
[[nodiscard]] Values inputs_like(const Values& values);

}  // namespace geodesica::net

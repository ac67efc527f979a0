#pragma once

#include <optional>

#include "geodesica/net/graph/graph.h"

namespace geodesica {

/// A map from the latent space into a space in which lengths are known.
struct Embedding {
  /// From z (dim) to one or more outputs.
  net::Graph map;
  /// The squared length of a small step. Its inputs are a place for each output of `map`, then a step for each; its
  /// output is one number, quadratic in the steps. Without a form, the length is the Euclidean one.
  std::optional<net::Graph> form;
  /// The squared length of a step of any size, with the same inputs, where the form does not give that.
  std::optional<net::Graph> chord;
};

}  // namespace geodesica

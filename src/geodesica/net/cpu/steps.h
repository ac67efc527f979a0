#pragma once

#include "geodesica/net/graph/graph.h"

namespace geodesica::net {

/// One call of a kernel.
struct Step {
  Value value;
  Values inputs;  ///< What it reads. None is a view, unless it is fixed.
  /// If it is a fused loop, the operators that it computes on the way, each after its inputs. The last is `value`.
  Values fused;
  size_t stage = 0;
};

/// The steps that compute the stages' outputs, in an order that frees large values early. Elementwise operators on
/// large values are fused into the step that needs them, and cheap ones into each such step, so that they are never
/// stored.
[[nodiscard]] std::vector<Step> fuse_steps(const std::vector<Values>& stages);

/// The same results, with at most about `budget` floats of a row kept from the first stage for later ones. Steps are
/// run again for the rest, from the values at a few cuts (Chen et al., 2016).
[[nodiscard]] std::vector<Step> with_recomputation(std::vector<Step> steps, const Values& first_outputs, Index budget);

}  // namespace geodesica::net

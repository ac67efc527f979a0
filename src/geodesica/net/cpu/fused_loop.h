#pragma once

#include "geodesica/net/cpu/kernel.h"
#include "geodesica/net/cpu/steps.h"

namespace geodesica::net {

/// Runs a step's fused operators on one tile of a row after another. A tile stays in the first-level cache from the
/// inputs to the result, or to the sum that ends the step.
[[nodiscard]] Kernel make_fused_loop(const Step& step);

}  // namespace geodesica::net

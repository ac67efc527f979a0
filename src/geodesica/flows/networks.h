#pragma once

#include "geodesica/flows/parts.h"
#include "geodesica/flows/units.h"

namespace geodesica::flows {

/// The options with each choice made.
[[nodiscard]] FlowOptions settled(FlowOptions options, const Units& units, Index rows);

/// The trainable maps that the options ask for, on rows of that shape.
void add_blocks(Chain& chain, const FlowOptions& options, const Shape& shape);

/// Each inverse that iterates is one step, and so is each run of the others.
[[nodiscard]] std::vector<Parts::Step> inverse_steps(const Chain& chain);

}  // namespace geodesica::flows

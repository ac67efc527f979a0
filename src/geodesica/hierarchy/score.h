#pragma once

#include "geodesica/hierarchy/ancestry.h"
#include "geodesica/hierarchy/model.h"

namespace geodesica::hierarchy {

/// The model's mean average precision on the closure, from at most `count` nodes.
[[nodiscard]] double sampled_precision(const HierarchyModel& model, const Ancestry& ancestry, Index count);

}  // namespace geodesica::hierarchy

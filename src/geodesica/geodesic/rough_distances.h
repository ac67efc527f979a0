#pragma once

#include "geodesica/geodesic/atlas.h"

namespace geodesica {

/// From each of `a` to each of `b`: by the roadmap, or along a straight line where that serves better.
[[nodiscard]] Matrix estimate_distances(const Atlas& atlas, ConstMatrixView a, ConstMatrixView b);

}  // namespace geodesica

#pragma once

#include "geodesica/geodesic/context/solver_context.h"

namespace geodesica {

/// From each of `a` to each of `b`: by the roadmap, or along a straight line where that serves better.
[[nodiscard]] Matrix estimate_distances(const SolverContext& context, ConstMatrixView a, ConstMatrixView b);

}  // namespace geodesica

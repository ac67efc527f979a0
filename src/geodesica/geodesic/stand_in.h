#pragma once

#include "geodesica/geodesic/solve.h"

namespace geodesica {

/// For each pair, one start that was found under the context's stand-in, or none if that failed. Empty if the context
/// has no stand-in.
[[nodiscard]] std::vector<std::vector<Matrix>> drafted_starts(const SolverCall& call, ConstMatrixView from,
                                                              ConstMatrixView to);

}  // namespace geodesica

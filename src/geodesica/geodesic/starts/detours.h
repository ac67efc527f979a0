#pragma once

#include "geodesica/geodesic/context/solver_context.h"

namespace geodesica {

/// A line, cut around the first stretch of it that enters a keep-out.
struct Detours {
  Matrix before;  ///< Up to the node at which the ways begin.
  Matrix after;   ///< From the node at which they end.
  /// The stretch, bent aside in some directions until it is free. There are none if no bend frees it.
  std::vector<Matrix> ways;
};

/// The line must enter a keep-out.
[[nodiscard]] Detours find_detours(const SolverContext& context, const Matrix& line);

}  // namespace geodesica

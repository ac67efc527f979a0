#pragma once

#include "geodesica/geodesic/context/solver_context.h"
#include "geodesica/manifold/manifold.h"

namespace geodesica {

/// A fan whose paths follow their centre: after a small move, each is relaxed from where it was.
[[nodiscard]] std::unique_ptr<Fan> warm_fan(std::shared_ptr<const SolverContext> context, Matrix points,
                                            const SolverOptions& options);

}  // namespace geodesica

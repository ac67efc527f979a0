#pragma once

#include "geodesica/geodesic/context/solver_context.h"
#include "geodesica/manifold/path.h"

namespace geodesica {

/// What `MetricManifold::frames` gives. It takes about six rows of the decoder for each frame.
[[nodiscard]] Matrix even_frames(const SolverContext& context, std::span<const Path> paths, Index count);

}  // namespace geodesica

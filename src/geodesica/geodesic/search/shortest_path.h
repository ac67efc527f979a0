#pragma once

#include "geodesica/geodesic/context/solver_context.h"
#include "geodesica/geodesic/local/path_error.h"
#include "geodesica/manifold/manifold.h"

namespace geodesica {

/// What the problems of one call share.
struct Job {
  const SolverContext& context;
  const SolverOptions& options;
  Index repeats = 1;  ///< How many such calls are likely to follow, and to share what this one builds.
};

/// Past this relative rounding error, chords say nothing, and lengths come from the tangent map.
constexpr double too_noisy = 1e-3;

/// The shortest of the geodesics beside all starts. `so_far`, if given, always holds the best line yet.
Task<Geodesic> shortest_path(Probe& probe, const Job& job, RowVector a, RowVector b, Geodesic* so_far = nullptr);

}  // namespace geodesica

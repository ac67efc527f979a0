#pragma once

#include "geodesica/core/deadline.h"
#include "geodesica/geodesic/atlas.h"
#include "geodesica/manifold/manifold.h"

namespace geodesica {

/// What the problems of one call share.
struct Job {
  const Atlas& atlas;
  const SolverOptions& options;
  Deadline deadline{options.time_limit};
  Index repeats = 1;  ///< How many such calls are likely to follow, and to share what this one builds.
};

/// The shortest of the geodesics beside all starts.
Task<Path> connect(Probe& probe, const Job& job, RowVector a, RowVector b);

}  // namespace geodesica

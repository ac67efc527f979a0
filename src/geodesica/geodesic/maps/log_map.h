#pragma once

#include "geodesica/geodesic/maps/tangent_space.h"
#include "geodesica/geodesic/solve.h"

namespace geodesica {

/// The shortest path, relaxed until its direction is as sure as its length. A path that is 1% too long can start 14°
/// off.
Task<Geodesic> directed_path(Oracle& oracle, const SolverCall& call, RowVector a, RowVector b);

/// The path's first velocity, scaled to its length.
Task<RowVector> first_velocity(Oracle& oracle, const Geodesic& path, const TangentSpace& start);

/// The logarithmic map: the shortest path's first velocity, corrected until its geodesic hits b.
Task<Answer> log_map(Oracle& oracle, const SolverCall& call, RowVector a, RowVector b);

}  // namespace geodesica

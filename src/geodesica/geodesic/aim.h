#pragma once

#include "geodesica/geodesic/search.h"
#include "geodesica/geodesic/tangent_space.h"

namespace geodesica {

/// The path, relaxed until its direction is as sure as its length. A path that is 1% too long can start 14° off.
Task<Path> tighten(Probe& probe, const Job& job, Path path);

/// The path's first velocity, scaled to its length.
Task<RowVector> first_velocity(Probe& probe, const Path& path, const TangentSpace& start);

/// The logarithmic map: the shortest path's first velocity, corrected until its geodesic hits b.
Task<Answer> aim(Probe& probe, const Job& job, RowVector a, RowVector b);

}  // namespace geodesica

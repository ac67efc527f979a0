#pragma once

#include "geodesica/geodesic/maps/log_map.h"

namespace geodesica {

/// Carries a vector parallel along the shortest path from a to b. Over one segment, transport is the orthogonal
/// factor of the mixed second derivative of its energy. The segments are halved until the result settles.
Task<Answer> parallel_transport(Oracle& oracle, const SolverCall& call, RowVector a, RowVector b, RowVector vector);

}  // namespace geodesica

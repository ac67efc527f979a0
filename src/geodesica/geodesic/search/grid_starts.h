#pragma once

#include "geodesica/geodesic/search/starts.h"

namespace geodesica {

/// The routes of a grid that are looked at: up to this many, and at most this share longer than the shortest. On the
/// accuracy benchmark, more find no shorter path unless the grid overstates its lengths.
constexpr Index usual_routes = 4;
constexpr double usual_slack = 0.12;
/// A route's length overstates that of the geodesic beside it by at most about this share, where the metric is
/// isotropic; see `grid_roadmap`.
constexpr double route_margin = 0.04;

/// A route in each valley of the grid that may hold the shortest path, from the most promising on.
Task<std::vector<PathStart>> grid_starts(Probe& probe, const SolverContext& context, const Route& straight);

}  // namespace geodesica

#pragma once

#include "geodesica/geodesic/roadmap.h"
#include "geodesica/geodesic/table.h"
#include "geodesica/manifold/path.h"

namespace geodesica {

/// A route, moved to the geodesic beside it on a table. Its lengths are NaN if the table is not defined there.
[[nodiscard]] Route straighten(const MetricTable& table, const Route& route);

/// The geodesic beside a route, on a table. `coarse` has half as many cells a side, and what the length differs by
/// there is the estimate of the table's error. The status is `converged` only if the error is within the tolerance.
[[nodiscard]] Path table_path(const MetricTable& fine, const MetricTable& coarse, const Route& route, double tolerance);

}  // namespace geodesica

#pragma once

#include "geodesica/geodesic/graph/roadmap.h"
#include "geodesica/geodesic/grid/metric_table.h"
#include "geodesica/geodesic/refine/path_error.h"

namespace geodesica {

/// A route, moved to the geodesic beside it on a table. Its lengths are NaN if the table is not defined there.
[[nodiscard]] Route straighten(const MetricTable& table, const Route& route);

/// The geodesic beside a route, on a table. `coarse` has half as many cells a side, and what the length differs by
/// there is the error of its quadrature. The status is `converged` only if the whole error is within the tolerance.
/// The table knows only the tethered metric, so the bare steps are left empty.
/// A route that the coarse table shows to be longer than `to_beat`, with all its error, gets only its bounds.
[[nodiscard]] Geodesic table_path(const MetricTable& fine, const MetricTable& coarse, const Route& route,
                                  double tolerance, double to_beat);

}  // namespace geodesica

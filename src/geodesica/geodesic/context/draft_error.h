#pragma once

#include "geodesica/geodesic/context/constant_metric.h"
#include "geodesica/geodesic/metric.h"

namespace geodesica {

/// Compares a metric with its draft on a few lines between codes. Gives the most that the draft costs one of them, as
/// a length for each segment: by its chords, and by where its gradient leads. Rounding does not shrink with a segment,
/// so it adds up over their number. Infinite if there is no draft, or no line to try.
[[nodiscard]] double measure_draft_error(const Metric& metric, const ConstantMetric& mean, ConstMatrixView codes);

}  // namespace geodesica

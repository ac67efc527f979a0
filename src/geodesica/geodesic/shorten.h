#pragma once

#include "geodesica/core/deadline.h"
#include "geodesica/geodesic/relax.h"
#include "geodesica/manifold/path.h"

namespace geodesica {

/// A `near` start, as from a table of the metric, lies by its geodesic already and may have enough nodes.
enum class Origin : std::uint8_t { rough, near };

/// Turns a start into the geodesic beside it, from coarse to fine. Each level relaxes the line and then splits
/// segments. What a level gains over the one before tells how much the next could gain; once that is within the
/// tolerance, a survey measures the line, and sends it back if a chord has jumped a ridge.
/// `line.weights`, if given, are the inverse shares of the length that the segments should keep.
Task<Path> shorten(Probe& probe, Polyline line, const MeanMetric& mean, Motion motion, double tolerance,
                   const Deadline& deadline, Origin origin = Origin::rough);

}  // namespace geodesica

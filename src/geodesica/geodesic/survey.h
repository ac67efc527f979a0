#pragma once

#include "geodesica/geodesic/lockstep.h"

namespace geodesica {

/// The lengths of a polyline's segments under the metric, as opposed to their chords.
struct Survey {
  Vector lengths;
  double error;  ///< An estimate of the error of their sum.
};

/// Halves the segments of a measured line, and goes on halving where the halves differ from their chord, until the
/// error is under the share `tolerance` of the length or `max_rounds` have passed.
Task<Survey> survey(Probe& probe, const Polyline& line, double tolerance, int max_rounds);

}  // namespace geodesica

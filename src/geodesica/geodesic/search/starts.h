#pragma once

#include "geodesica/geodesic/context/solver_context.h"
#include "geodesica/geodesic/local/descent.h"

namespace geodesica {

/// A polyline from which a geodesic is sought.
struct PathStart {
  Matrix nodes;
  double length;  ///< An estimate.
  Descent::Origin origin = Descent::Origin::rough;
  double margin = 0;  ///< The share by which `length` usually overstates the geodesic's, at most.
};

/// The straight line, bent a little: it can be a saddle, from which no gradient leads away.
[[nodiscard]] PathStart straight_start(const Route& straight, const MeanMetric& mean);

/// Lines that lead elsewhere than a geodesic, where no grid can be had: its mirror image in the straight line, the
/// route over the codes, and arches towards and away from some codes.
Task<std::vector<PathStart>> other_starts(Probe& probe, const SolverContext& context, const Geodesic& found,
                                          const MeanMetric& mean);

}  // namespace geodesica

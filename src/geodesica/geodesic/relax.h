#pragma once

#include "geodesica/core/quasi_newton.h"
#include "geodesica/core/status.h"

#include "geodesica/core/deadline.h"
#include "geodesica/geodesic/lockstep.h"
#include "geodesica/geodesic/preconditioner.h"

namespace geodesica {

/// How nodes may move. Free ones even out their steps, but they can also step aside from a ridge, and so hide it.
enum class Motion : std::uint8_t { free, across };

struct Relaxation {
  Status status;
  double remaining;  ///< The share of the energy that further steps are expected to gain.
};

/// What relaxing a line has taught about the curvature of its energy.
[[nodiscard]] inline QuasiNewton new_history() { return {0.5, 0.05, 4}; }

/// Takes a history along when `split_segments` is applied to its line.
void split_history(QuasiNewton& history, const std::vector<bool>& chosen);

/// Moves the inner nodes of a measured line to lower Σ weights·energies, by preconditioned L-BFGS, until steps gain
/// less than the share `least_gain` of it. The line is left measured at the best nodes found.
Task<Relaxation> relax(Probe& probe, Polyline& line, const MeanMetric& mean, Motion motion, double least_gain,
                       const Deadline& deadline, QuasiNewton* experience = nullptr);

}  // namespace geodesica

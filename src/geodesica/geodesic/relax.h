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

/// What relaxing a line has taught about its energy, for the finer lines that follow.
struct Experience {
  QuasiNewton history{0.5, 0.05, 4};
  /// The most steps of one relaxation that gained one to six times the least gain. Many of them mean a long, shallow
  /// valley, in which the last step says little about what is left.
  int slow_steps = 0;

  /// Follows the line through `split_segments`.
  void split(const std::vector<bool>& chosen);
};

/// Moves the inner nodes of a measured line to lower Σ weights·energies, by preconditioned L-BFGS, until steps gain
/// less than the share `least_gain` of it, or less still if `experience` holds slow steps. The line is left measured at
/// the best nodes found.
Task<Relaxation> relax(Probe& probe, Polyline& line, const MeanMetric& mean, Motion motion, double least_gain,
                       const Deadline& deadline, Experience* experience = nullptr);

}  // namespace geodesica

#pragma once

#include "geodesica/core/quasi_newton.h"
#include "geodesica/geodesic/context/constant_metric.h"
#include "geodesica/geodesic/lockstep.h"

namespace geodesica {

/// Gains that hardly fall are expected to go on for this many times as much.
constexpr double longest_series = 3;

/// What the coarser levels of a line have shown, for the finer ones that follow.
struct RelaxationMemory {
  /// Follows the line through `split_segments`.
  void split(const std::vector<bool>& chosen);

  /// The preconditioner is the Hessian if the metric is isotropic; a step may be 0.05 to 4 times what it proposes.
  QuasiNewton history{0.5, 0.05, 4};
  /// For each segment, the length that its chord has been seen to miss, per unit of extent. Empty at first.
  Vector shortfalls;
};

/// When a relaxation stops. The shares are of the line's length.
struct RelaxationGoal {
  double left;        ///< Once less than this share is thought to be left,
  double polish;      ///< and a step gains less than this one, or has had its chance to.
  double most;        ///< Or once it has gained this share.
  Index budget;       ///< Or else, once `Probe::measured` reaches this.
  Index steps;        ///< Fewer steps than these do not show what is left.
  double least_pace;  ///< See `Preconditioner`. A high one keeps nodes in a plain from running into its walls.
};

/// Moves the inner nodes of a line to shorten the sum of its chords, by preconditioned L-BFGS. Springs keep their
/// spacing: nodes that were free to slide along the line would step aside from each ridge or fold, and so hide it.
/// Gives the length that is thought to be left. The line must be measured with balanced weights, and stays so.
Task<double> relax(Probe& probe, Polyline& line, const ConstantMetric& mean, RelaxationGoal goal,
                   RelaxationMemory& memory);

}  // namespace geodesica

#pragma once

#include "geodesica/geodesic/context/solver_context.h"

namespace geodesica {

/// The sum of a measured line's chords.
[[nodiscard]] inline double chord_sum(const Polyline& line) { return line.energies.cwiseSqrt().sum(); }

/// A polyline's lengths under the metric, as opposed to its chords, and the signs of what they miss. Each array has one
/// entry for each segment, and none if the metric is not defined on the line.
struct ArcLength {
  Eigen::ArrayXd steps;       ///< The length.
  Eigen::ArrayXd bare_steps;  ///< The same without the tether.
  Eigen::ArrayXd gaps;        ///< |length − chord|
  Eigen::ArrayXd corners;     ///< How much longer it is than an arc that turns as the line does there.
  Eigen::ArrayXd hidden;      ///< What a fold or a thin wall between its ends may add.
};

/// The lengths of a straight line's two halves and its error of quadrature, from the chords of those `halves` and of
/// its four `quarters`.
[[nodiscard]] std::pair<Eigen::ArrayXd, double> straight_length(const Eigen::ArrayXd& halves,
                                                                const Eigen::ArrayXd& quarters);

/// Compares the chords of a measured line with those of its halves.
Task<ArcLength> measure_arc_length(Probe& probe, const Polyline& line, const SolverContext::Aids& aids);

}  // namespace geodesica

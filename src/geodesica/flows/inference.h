#pragma once

#include "geodesica/flows/flow.h"

namespace geodesica {

/// How true values rank among a flow's samples. If the flow is right, ranks are even and coverage equals the level.
struct Calibration {
  Matrix ranks;        ///< (cases, dim): the share of the samples below the true value.
  Vector joint_ranks;  ///< For each case, the share of the samples that are likelier than the truth.
  Status status;

  /// For each parameter, the share of the true values within the central interval that holds `level` of the mass; and
  /// last, the share within the likeliest region that does.
  [[nodiscard]] RowVector coverage(double level) const;
  /// (bins, dim): the counts of the ranks.
  [[nodiscard]] Matrix histogram(Index bins = 10) const;
  /// For each parameter, and last for all together: the chance of ranks so uneven if the flow is right, by
  /// Kolmogorov's test.
  [[nodiscard]] RowVector p_values() const;
};

/// Simulation-based calibration (Talts et al., 2018) on true values `x` and their observations. If `x` is empty, on the
/// rows that training held out.
[[nodiscard]] Calibration calibrate(const Flow& flow, const Matrix& x = {}, const Matrix& given = {},
                                    std::uint64_t seed = 0, const Progress& progress = {});

struct Accepted {
  Matrix points;
  double radius;  ///< The largest distance that was accepted, in standard deviations.
  Index dropped;  ///< Rows with a value that is not finite.
};

/// Rejection ABC: the `count` rows of `x` whose simulations lie nearest to the observation.
[[nodiscard]] Accepted rejection_abc(const Matrix& x, const Matrix& given, const RowVector& observation, Index count);

}  // namespace geodesica

#pragma once

#include "geodesica/flows/flow.h"

namespace geodesica {

/// How true values rank among a flow's samples. If the flow is right, ranks are even and coverage equals the level.
struct Calibration {
  Matrix ranks;        ///< (cases, dim): the share of the samples below the true value.
  Vector joint_ranks;  ///< For each case, the share of the samples that are likelier than the truth.
  Status status;
  Matrix centers;  ///< (cases, dim): the mean of each posterior; empty for a flow that takes no observations.

  /// For each parameter, the share of the true values within the central interval that holds `level` of the mass; and
  /// last, the share within the likeliest region that does.
  [[nodiscard]] RowVector coverage(double level) const;
  /// The same in each parameter's worst fifth of the cases, when they are sorted by its `centers`.
  [[nodiscard]] RowVector least_coverage(double level) const;
  /// (bins, dim): the counts of the ranks.
  [[nodiscard]] Matrix histogram(Index bins = 10) const;
  /// For each parameter, and last for all together: the chance of ranks so uneven if the flow is right.
  /// A parameter has three tests: Kolmogorov's, and those of too many ranks in the tails, overall and in any fifth.
  [[nodiscard]] RowVector p_values() const;
};

/// Simulation-based calibration (Talts et al., 2018) on true values `x` and their observations. If `x` is empty, on the
/// rows that training held out.
[[nodiscard]] Calibration calibrate(const Flow& flow, const Matrix& x = {}, const Matrix& given = {},
                                    std::uint64_t seed = 0, const Progress& progress = {});

/// The same on the simulations that are most like one observation: the nearest 100, and at most a third of all, by what
/// the flow's summary makes of them (after Zhao et al., 2021). Faults that cancel over the whole prior show here.
[[nodiscard]] Calibration calibrate_near(const Flow& flow, const Matrix& observation, const Matrix& x = {},
                                         const Matrix& given = {}, std::uint64_t seed = 0,
                                         const Progress& progress = {});

/// How an observation lies among those that the simulator gives for samples of its posterior.
struct PredictiveCheck {
  /// The statistics: each value of a vector; for each channel of a set or a series, its mean, standard deviation, least
  /// and greatest value, and for a series also the correlation of neighbouring steps.
  std::vector<std::string> names;
  RowVector observed;
  Matrix predicted;  ///< (simulations, statistics)
  /// Twice the share of the simulations at or beyond the observed value, on its nearer side. A small one says that the
  /// simulator or the posterior is wrong.
  RowVector p_values;
};

/// A posterior predictive check (Gelman, Meng and Stern, 1996). The simulations in `predicted` are given the gaps of
/// the observation, and left out if they have others.
[[nodiscard]] PredictiveCheck check_predictions(const Flow& flow, const Matrix& observation, const Matrix& predicted);

struct Accepted {
  Matrix points;
  double radius;  ///< The largest distance that was accepted, in standard deviations.
  Index dropped;  ///< Rows with a value that is not finite.
};

/// Rejection ABC: the `count` rows of `x` whose simulations lie nearest to the observation.
[[nodiscard]] Accepted rejection_abc(const Matrix& x, const Matrix& given, const RowVector& observation, Index count);

}  // namespace geodesica

#pragma once

#include "geodesica/counterfactual/decision.h"

namespace geodesica {

struct FairnessOptions {
  /// A table's columns in which a difference costs nothing, by their names or their numbers from 1.
  std::vector<std::string> protected_columns;
  /// A pair is near if one row is among that many nearest of the other, and they are no further apart than the median
  /// row is from the last of those.
  Index neighbors = 5;
  Index top = 20;        ///< The most pairs to list.
  SolverOptions solver;  ///< Past its time limit, the pairs found so far are listed.
};

struct UnequalPair {
  Index first;  ///< The row with the lower probability.
  Index second;
  double distance;
  double first_probability;
  double second_probability;
  /// Of the first row with the second's protected cells; NaN if no column is protected.
  double swapped_probability;
  Status status;
};

/// Individual fairness (Dwork et al., 2012): the near pairs of `rows` whose probabilities differ most. A table's rows
/// are as far apart as for `counterfactuals`; others by the shortest path between their codes, under a `metric` whose
/// projection leaves out what is protected.
[[nodiscard]] std::vector<UnequalPair> unequal_pairs(const Space& space, const AmbientMetric& metric,
                                                     const Matrix& rows, const Decision& decision,
                                                     const FairnessOptions& options = {});

}  // namespace geodesica

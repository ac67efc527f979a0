#pragma once

#include <string>
#include <vector>

#include "geodesica/manifold/manifold.h"

namespace geodesica {

/// One axis for each label: the way from the other examples to that label's.
struct Concepts {
  std::vector<std::string> names;
  RowVector anchor;  ///< A point in the middle of the examples.
  /// (concepts, dim): in the manifold's frame at the anchor, from the others' mean to the concept's.
  Matrix directions;
  /// (concepts, dim + 1): a logistic model for each, on the coordinates of the chart around the anchor and on 1.
  Matrix probes;
  Vector accuracies;  ///< Of those models on the examples.
};

/// An example may have several labels, separated by ';'. With an empty one it only counts against the others.
[[nodiscard]] Concepts fit_concepts(const Manifold& manifold, const Matrix& examples,
                                    const std::vector<std::string>& labels);

/// (points, concepts): the probability that each point shows each concept.
[[nodiscard]] Matrix concept_activity(const Manifold& manifold, const Concepts& concepts, const Matrix& points);

/// Moves each point by each amount of a concept; 1 is the whole way between the two means. The result has the amounts
/// of the first point first. The direction is carried parallel from the anchor and followed along a geodesic, or with
/// `straight` it is added in the chart.
[[nodiscard]] Rows move_along(const Manifold& manifold, const Concepts& concepts, const std::string& name,
                              const Matrix& points, const Vector& amounts, bool straight = false,
                              const SolverOptions& options = {});

}  // namespace geodesica

#pragma once

#include "geodesica/latent/space.h"

namespace geodesica::latent {

/// What the frames of one kind of path show. It is judged by the rows of the data that lie nearest to them, so that no
/// steering judges itself. If the space stores no data, its decoded codes stand in.
struct Outcome {
  double distance;  ///< The mean, from a frame to its nearest row.
  /// For each label that the metric avoids or prefers, its share of the frames' nearest rows.
  std::vector<std::pair<std::string, double>> shares;

  /// "class 2: 31% of the frames; distance from the data: 4.1"
  [[nodiscard]] std::string text() const;
};

/// An outcome for each of `kinds`, which hold as many latent points each. None if the space has neither codes nor data.
[[nodiscard]] std::vector<Outcome> compare_frames(const Space& whole, const AmbientMetric& metric,
                                                  std::span<const Matrix> kinds);

}  // namespace geodesica::latent

#pragma once

#include "geodesica/core/diagnostic.h"
#include "geodesica/stats/land.h"

namespace geodesica {

/// What `fit_mixture` takes.
struct MixtureOptions {
  Index components = 1;  ///< How many.
  bool is_flat = false;  ///< Whether they are Gaussians in the coordinates, and not LANDs.
  /// Whether the points are then placed in the components. That gets a quarter of the time limit.
  bool places_points = true;
  Matrix held_out;         ///< Other points whose likelihood is then wanted too.
  ClusterOptions cluster;  ///< The solver and the seed.
};

/// A mixture, and how it explains the points. Only the components and the notes are there unless it `places_points`.
struct MixtureFit {
  std::vector<Land> components;          ///< The status of each also covers the paths that placed its points.
  std::vector<Index> members;            ///< Each point's likeliest component; −1 if it could not be placed.
  double log_likelihood = std::nan("");  ///< The mean over the points, for a unit of the manifold's volume.
  double held_out = std::nan("");        ///< The same over the others.
  Diagnostics notes;                     ///< On components that have lost their points.
};

/// The whole of `geodesica cluster` for a mixture, but for its samples.
[[nodiscard]] MixtureFit fit_mixture(const Manifold& manifold, const Matrix& points, const MixtureOptions& options);

/// The worst status among the `paths` of the points of one cluster, and of those that could not be placed.
[[nodiscard]] Status worst_path(const std::vector<Status>& paths, const std::vector<Index>& members, Index cluster);

}  // namespace geodesica

#pragma once

#include "geodesica/manifold/manifold.h"

namespace geodesica {

struct ClusterOptions {
  SolverOptions solver;
  std::uint64_t seed = 0;
};

struct Clustering {
  Matrix centers;              ///< NaN if the time was up before any were chosen.
  std::vector<Index> members;  ///< Each point's cluster; −1 if no path has reached it.
  Scalars distances;           ///< From each point to its centre.
  std::vector<Status> status;  ///< Of each cluster. One that has lost all its points has not converged.
  std::vector<Index> medoids;  ///< For k-medoids, the points that are the centres; −1 where those are NaN.
};

/// Lloyd's algorithm with Fréchet means, from the best of several seedings.
[[nodiscard]] Clustering kmeans(const Manifold& manifold, const Matrix& points, Index count,
                                const ClusterOptions& options = {});

/// The points that minimize the sum of distances, by swaps (Kaufman and Rousseeuw, 1990). They are chosen among a
/// random sample of 1,000 points in two dimensions, and of 200 in more. From 50 points on the swaps use rough
/// distances, and true ones then choose among each cluster's five most central members.
[[nodiscard]] Clustering kmedoids(const Manifold& manifold, const Matrix& points, Index count,
                                  const ClusterOptions& options = {});

/// Gives each point to the nearest of the centres.
[[nodiscard]] Clustering assign(const Manifold& manifold, const Matrix& points, const Matrix& centers,
                                const SolverOptions& options = {});

}  // namespace geodesica

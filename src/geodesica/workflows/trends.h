#pragma once

#include "geodesica/trajectory/trends.h"
#include "geodesica/workflows/paths.h"

namespace geodesica {

/// The paths from where a process begins to one of its ends.
struct JourneyOptions {
  std::vector<Index> roots;  ///< Rows of the codes. The paths start at the one in their middle.
  std::vector<Index> ends;   ///< Rows of the codes, of which the `late_codes` are taken.
  Index paths = 10;          ///< The most to solve.
};

/// The pairs of such paths among the `codes`, for `find_paths`.
[[nodiscard]] PathJob journey(const Manifold& manifold, const Matrix& codes, const JourneyOptions& options);

/// What `trends_along` takes.
struct TrendOptions {
  JourneyOptions journey;  ///< Among the space's codes.
  bool shortest = false;   ///< Whether to take the shortest paths, in place of those through the data.
  Index frames = 50;       ///< Steps along each path.
  io::Dataset data;        ///< As for `find_trends`.
  SolverOptions solver;    ///< For the paths.
};

/// Trends, and the paths that they were taken on.
struct FoundTrends {
  Trends trends;
  std::vector<Path> paths;
  Diagnostics notes;  ///< Those of the paths.
};

/// The whole of `geodesica trends`. The manifold is the space's, under any steering.
[[nodiscard]] FoundTrends trends_along(const Space& space, const Manifold& manifold, const TrendOptions& options);

}  // namespace geodesica

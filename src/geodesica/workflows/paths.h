#pragma once

#include <optional>

#include "geodesica/core/diagnostic.h"
#include "geodesica/trajectory/through_data.h"

namespace geodesica {

/// The pairs whose paths are wanted, and where those should go.
struct PathJob {
  Matrix from;                                 ///< A start in each row.
  Matrix to;                                   ///< An end for each start.
  Matrix via;                                  ///< Waypoints for every path; there may be none.
  std::optional<std::vector<Matrix>> initial;  ///< A first guess for each pair, as for `Manifold::paths_beside`.
  /// If set, paths follow its codes. It keeps their graph from one job to the next.
  const ThroughData* through_data = nullptr;
  /// If set, a note tells how much the steering changes, against this manifold without it.
  const Manifold* plain = nullptr;
  SolverOptions solver;  ///< For all paths together.
};

/// The paths of a job, and what their user should know.
struct FoundPaths {
  std::vector<Path> paths;
  Diagnostics notes;  ///< On paths that cross a gap in the codes or leave them, and on the steering.
};

/// The whole of `geodesica path`, but for its pictures. There may be no `codes`.
[[nodiscard]] FoundPaths find_paths(const Manifold& manifold, const Matrix& codes, const PathJob& job);

}  // namespace geodesica

#pragma once

#include "geodesica/geodesic/solve.h"

namespace geodesica {

/// A distance without its path.
struct NearDistance {
  double tethered = std::nan("");
  double bare = std::nan("");
  double error = std::nan("");  ///< Of `bare`.
  Status status = Status::time_limit;
  double line = std::nan("");  ///< The tethered length of the straight line, if that was measured.
  bool is_gentle = false;      ///< Whether that line shows no room for a second valley.

  [[nodiscard]] bool solved() const { return status != Status::time_limit; }
};

/// Measures the straight lines of pairs that are near each other, at three rows of the decoder each. That solves a pair
/// if its line is hardly longer than its chord, which must be a bound. Links that are near each other in the list
/// should share their points.
[[nodiscard]] std::vector<NearDistance> line_distances(const SolverCall& call, ConstMatrixView points,
                                                       std::span<const Link> links);

/// The same from shortest paths.
[[nodiscard]] std::vector<NearDistance> path_distances(const SolverCall& call, ConstMatrixView points,
                                                       std::span<const Link> links);

}  // namespace geodesica

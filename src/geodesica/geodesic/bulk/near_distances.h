#pragma once

#include "geodesica/geodesic/solve.h"

namespace geodesica {

/// A distance without its path.
struct NearDistance {
  double tethered = std::nan("");
  double bare = std::nan("");
  double error = std::nan("");  ///< Of `bare`.
  Status status = Status::time_limit;

  [[nodiscard]] bool solved() const { return status != Status::time_limit; }
};

/// For pairs of points that are near each other, and so mostly need less than a search. Links that are near each other
/// in the list should share their points.
[[nodiscard]] std::vector<NearDistance> near_distances(const SolverCall& call, ConstMatrixView points,
                                                       std::span<const Link> links);

}  // namespace geodesica

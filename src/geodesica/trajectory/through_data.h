#pragma once

#include "geodesica/manifold/manifold.h"

namespace geodesica {

/// Paths that follow the codes, where a geodesic is free to cut through empty regions (docs/trajectories.md). Each is
/// the route of least Fermat distance (Groisman, Jonckheere and Sapienza) between neighbouring codes, smoothed.
class ThroughData {
 public:
  /// The manifold must outlive this. Throws InputError if it is a closed form, or if there are no codes.
  ThroughData(const Manifold& manifold, Matrix codes);

  /// From each start, through all `waypoints`, of which there may be none, to its end. A path's `error` is that of its
  /// length. The first call joins the codes, which takes a row of the decoder for each; later ones are quick.
  [[nodiscard]] std::vector<Path> paths(ConstMatrixView from, ConstMatrixView waypoints, ConstMatrixView to,
                                        const SolverOptions& options = {}) const;

 private:
  struct State;
  [[nodiscard]] std::vector<Path> legs(ConstMatrixView from, ConstMatrixView to, const SolverOptions& options) const;

  std::shared_ptr<const State> state_;
};

}  // namespace geodesica

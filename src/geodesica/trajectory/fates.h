#pragma once

#include "geodesica/manifold/manifold.h"

namespace geodesica {

/// Where each code is going (docs/trajectories.md).
struct Fates {
  Rows probabilities;                    ///< (codes, ends). A row's error bounds that of each of its values.
  Vector times;                          ///< As `pseudotime` gives them.
  std::vector<std::vector<Index>> ends;  ///< The codes of each.
};

/// The chance that a random walk among the codes, which drifts away from the `roots`, reaches each of the `ends` first.
/// Without any, they are proposed: the late tips that lie far from each other. Throws InputError if two ends share a
/// code.
[[nodiscard]] Fates fates(const Manifold& manifold, const Matrix& codes, const std::vector<Index>& roots,
                          std::vector<std::vector<Index>> ends = {}, const SolverOptions& options = {});

/// For each end, the commonest label of its codes; or else the name or the index of its first. No two are the same.
[[nodiscard]] std::vector<std::string> end_names(const std::vector<std::vector<Index>>& ends,
                                                 const std::vector<std::string>& labels,
                                                 const std::vector<std::string>& names);

}  // namespace geodesica

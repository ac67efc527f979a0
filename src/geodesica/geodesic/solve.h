#pragma once

#include "geodesica/geodesic/starts/starts.h"
#include "geodesica/manifold/manifold.h"

namespace geodesica {

/// What the problems of one call share.
struct SolverCall {
  const SolverContext& context;
  const SolverOptions& options;
  /// The pairs that this call and those likely to follow it have in all, and that would share what it builds.
  Index pairs = 1;
};

/// Two points to join.
struct PathProblem {
  RowVector a;
  RowVector b;
  /// Earlier paths between nearly the same points. The shortest of them is then the only start, unless
  /// `Start::roadmap` asks for the others too.
  std::vector<Matrix> earlier;
  /// For a path whose direction matters: relaxation goes on until a step gains less than this share of the length.
  double polish = 1;
};

/// Past this relative rounding error, chords say nothing, and lengths come from the tangent map.
constexpr double too_noisy = 1e-3;

/// The shortest of the geodesics beside all starts. `so_far`, if given, always holds the best line yet.
Task<Geodesic> shortest_path(Oracle& oracle, const SolverCall& call, PathProblem problem, Geodesic* so_far = nullptr);

/// A result's nodes as those of an earlier path: without the ones that only checked it.
[[nodiscard]] Matrix relaxed_nodes(const Geodesic& path);

/// Whether a result can be the start of a path beside it.
[[nodiscard]] bool can_follow(const Geodesic& path);

/// A path is sought afresh once an end has moved by this share of its length, since another valley may then be shorter.
constexpr double max_drift = 0.15;

}  // namespace geodesica

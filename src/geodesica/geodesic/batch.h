#pragma once

#include "geodesica/geodesic/solve.h"

namespace geodesica {

/// The shortest path of each pair. In two dimensions, a large batch is solved on tables of the metric, as fine as pays;
/// a pair whose error there is past the tolerance goes to `shortest_path`, as all others do.
/// `earlier` is empty, or has each pair's `PathProblem::earlier`.
[[nodiscard]] std::vector<Geodesic> shortest_paths(const SolverCall& call, ConstMatrixView from, ConstMatrixView to,
                                                   std::span<const std::vector<Matrix>> earlier = {});

/// Whether `shortest_paths` would use tables.
[[nodiscard]] bool uses_tables(const SolverCall& call);

}  // namespace geodesica

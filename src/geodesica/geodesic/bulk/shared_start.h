#pragma once

#include "geodesica/geodesic/search/shortest_path.h"

namespace geodesica {

/// A path is solved afresh once an end has moved by this share of its length, since another valley may then be shorter.
constexpr double max_drift = 0.15;

/// Whether a path can be the start of one beside it. One that came from the tangent map is too short for chords.
[[nodiscard]] bool can_follow(const Geodesic& path);

/// The path's nodes, with the first moved to `start`, the last left where it is, and the others in proportion.
[[nodiscard]] Matrix moved_to(const RowVector& start, const Geodesic& path);

/// As `shortest_paths`. But if thousands of pairs have one start, as for pseudotime, only some *guides* get the whole
/// search. Each other path is relaxed from that of a guide that ends nearby.
[[nodiscard]] std::vector<Geodesic> guided_paths(const Job& job, ConstMatrixView from, ConstMatrixView to);

}  // namespace geodesica

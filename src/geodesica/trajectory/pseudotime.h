#pragma once

#include "geodesica/manifold/manifold.h"

namespace geodesica {

/// Of some `rows` of the codes, the one in their middle: it has the least sum of squared chords to the others.
/// Throws InputError if there are no rows, or one is no code.
[[nodiscard]] Index central_code(const Manifold& manifold, const Matrix& codes, const std::vector<Index>& rows);

/// Each code's distance from the `roots` along the graph of codes, averaged over its neighbours. Of roots that lie
/// together, the central one counts. With `shortest`, it is the length of the shortest path from the central one of
/// all.
[[nodiscard]] Scalars pseudotime(const Manifold& manifold, const Matrix& codes, const std::vector<Index>& roots,
                                 const SolverOptions& options = {}, bool shortest = false);

/// Throws InputError if there are no rows, or one is no code.
void require_rows(const Matrix& codes, const std::vector<Index>& rows);

/// `count` of the `rows` at which paths from the code `root` may end: all if they are no more, and else some at equal
/// steps through the quarter that is farthest from it by chord.
[[nodiscard]] std::vector<Index> late_codes(const Manifold& manifold, const Matrix& codes, Index root,
                                            const std::vector<Index>& rows, Index count);

}  // namespace geodesica

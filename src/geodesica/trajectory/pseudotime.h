#pragma once

#include "geodesica/manifold/manifold.h"

namespace geodesica {

/// Of some `rows` of the codes, the one in their middle: it has the least sum of squared chords to the others.
/// Throws InputError if there are no rows, or one is no code.
[[nodiscard]] Index central_code(const Manifold& manifold, const Matrix& codes, const std::vector<Index>& rows);

/// The distance from the central one of the `roots` to each code.
[[nodiscard]] Scalars pseudotime(const Manifold& manifold, const Matrix& codes, const std::vector<Index>& roots,
                                 const SolverOptions& options = {});

/// `count` of the `rows` at which paths from the code `root` may end: all if they are no more, and else some at equal
/// steps through the quarter that is farthest from it by chord.
[[nodiscard]] std::vector<Index> late_codes(const Manifold& manifold, const Matrix& codes, Index root,
                                            const std::vector<Index>& rows, Index count);

}  // namespace geodesica

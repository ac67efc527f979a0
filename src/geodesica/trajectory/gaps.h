#pragma once

#include "geodesica/manifold/path.h"

namespace geodesica {

/// For each path, its largest distance from the nearest code, in units of the spacing of the codes there
/// (docs/trajectories.md). It takes no row of the decoder, and is 0 if the codes are too few to tell.
[[nodiscard]] Vector gaps_of(ConstMatrixView codes, std::span<const Path> paths);

/// A sentence on the paths with a gap over 2, which cross an empty region; empty if none does. Of a large batch, only a
/// sample is checked.
[[nodiscard]] std::string gap_note(ConstMatrixView codes, std::span<const Path> paths);

}  // namespace geodesica

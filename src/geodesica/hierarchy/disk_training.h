#pragma once

#include "geodesica/hierarchy/dissimilarity.h"

namespace geodesica::hierarchy {

/// (rows, 2): points in the Poincaré disk that keep both the `nearest` rows and the large distances of the data.
[[nodiscard]] Matrix train_in_disk(const Dissimilarity& data, const fitting::Neighbors& nearest, std::uint64_t seed,
                                   const Progress& progress);

}  // namespace geodesica::hierarchy

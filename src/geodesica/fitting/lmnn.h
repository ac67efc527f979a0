#pragma once

#include <cstdint>
#include <vector>

#include "geodesica/core/matrix.h"

namespace geodesica::fitting {

/// Large-margin nearest neighbours (Weinberger and Saul, 2009): a linear map, of up to 32 rows, under which each
/// point's three nearest classmates are nearer than other classes by a squared margin of 1. It takes memory and time
/// for all pairs of points. With one class, the map only scales classmates to a distance of about 1.
[[nodiscard]] Matrix learn_lmnn(const Matrix& points, const std::vector<Index>& classes, std::uint64_t seed);

}  // namespace geodesica::fitting

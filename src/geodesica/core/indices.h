#pragma once

#include "geodesica/core/array.h"

namespace geodesica {

/// For each element of an array of `shape`, in row-major order, the sum of its indices times `strides`.
[[nodiscard]] std::vector<Index> strided_offsets(const Shape& shape, const Shape& strides);

/// first, …, end − 1
[[nodiscard]] std::vector<Index> index_range(Index first, Index end);

/// At most `count` of the indices, at equal steps through them.
[[nodiscard]] std::vector<Index> thin_out(const std::vector<Index>& indices, Index count);

/// The strides of a row-major array.
[[nodiscard]] Shape row_major_strides(const Shape& shape);

[[nodiscard]] constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

}  // namespace geodesica

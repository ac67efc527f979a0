#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace geodesica {

using Index = std::ptrdiff_t;
using Shape = std::vector<Index>;

/// No array, in a file or inside a network, may hold more values than this.
inline constexpr Index max_elements = Index{1} << 31;

/// The product of the extents. Throws InputError if one is negative or the product passes `max_elements`.
[[nodiscard]] Index element_count(std::span<const Index> shape);

/// As NumPy prints it: "(2, 3)".
[[nodiscard]] std::string to_string(const Shape& shape);

/// Values in row-major order.
template <class T>
struct BasicArray {
  Shape shape;
  std::vector<T> values;
};
using Array = BasicArray<double>;
using FloatArray = BasicArray<float>;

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

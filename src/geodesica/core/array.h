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

inline constexpr Index max_axes = 32;

/// The product of the extents. Throws InputError if one is negative, or past `max_elements` or `max_axes`.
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

}  // namespace geodesica

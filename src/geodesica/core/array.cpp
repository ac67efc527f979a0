#include "geodesica/core/array.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "geodesica/core/error.h"

namespace geodesica {

Index element_count(std::span<const Index> shape) {
  Index count = 1;
  for (const Index extent : shape) {
    if (extent < 0) throw InputError("the shape ({}) has a negative extent", fmt::join(shape, ", "));
    if (extent > max_elements / count) {
      throw InputError("the shape ({}) is past the limit of {} values", fmt::join(shape, ", "), max_elements);
    }
    count *= std::max<Index>(extent, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : count;
}

std::string to_string(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

std::vector<Index> strided_offsets(const Shape& shape, const Shape& strides) {
  std::vector<Index> offsets(element_count(shape), 0);
  if (offsets.empty()) return offsets;
  Index filled = 1;
  for (Index axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    for (Index i = 1; i < shape[axis]; ++i) {
      for (Index j = 0; j < filled; ++j) offsets[i * filled + j] = offsets[j] + i * strides[axis];
    }
    filled *= shape[axis];
  }
  return offsets;
}

std::vector<Index> index_range(Index first, Index end) {
  std::vector<Index> indices(std::max<Index>(0, end - first));
  std::iota(indices.begin(), indices.end(), first);
  return indices;
}

std::vector<Index> thin_out(const std::vector<Index>& indices, Index count) {
  std::vector<Index> kept(std::min(count, std::ssize(indices)));
  for (size_t i = 0; i < kept.size(); ++i) kept[i] = indices[i * indices.size() / kept.size()];
  return kept;
}

Shape row_major_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (Index axis = std::ssize(shape) - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

}  // namespace geodesica

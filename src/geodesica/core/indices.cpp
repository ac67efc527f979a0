#include "geodesica/core/indices.h"

#include <algorithm>
#include <numeric>

namespace geodesica {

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

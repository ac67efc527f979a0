#include "geodesica/core/array.h"

#include <fmt/format.h>

#include <algorithm>

#include "geodesica/core/error.h"

namespace geodesica {

Index element_count(std::span<const Index> shape) {
  if (std::ssize(shape) > max_axes)
    throw InputError("a shape of {} axes is past the limit of {}", shape.size(), max_axes);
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

}  // namespace geodesica

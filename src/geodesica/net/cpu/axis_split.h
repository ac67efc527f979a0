#pragma once

#include "geodesica/core/array.h"

namespace geodesica::net {

/// An array seen as (outer, extent, inner), where `extent` merges the axes first, …, end − 1.
struct AxisSplit {
  AxisSplit(std::span<const Index> shape, Index first, Index end)
      : outer(element_count(shape.first(first))),
        extent(element_count(shape.subspan(first, end - first))),
        inner(element_count(shape.subspan(end))) {}

  Index outer;
  Index extent;
  Index inner;
};

}  // namespace geodesica::net

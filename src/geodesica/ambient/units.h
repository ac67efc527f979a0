#pragma once

#include "geodesica/core/matrix.h"

namespace geodesica::ambient {

/// Coordinates (x − origin) / unit, in which float32 keeps the digits of differences and the range of their squares.
struct Units {
  /// The plain ones, unless these points lie far from 0 for their spread, or on an extreme scale.
  [[nodiscard]] static Units of(const Matrix& points);

  [[nodiscard]] bool plain() const { return origin.size() == 0 && unit == 1; }

  RowVector origin;  ///< Empty for 0.
  double unit = 1;   ///< A power of 2, so that scaling rounds nothing.
};

}  // namespace geodesica::ambient

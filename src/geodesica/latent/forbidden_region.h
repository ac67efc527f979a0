#pragma once

#include "geodesica/latent/scaled_metric.h"

namespace geodesica::latent {

/// A keep-out of which nothing is known but whether a point lies in it, as where a user's cost is infinite. Links are
/// tried at points a 200th of the scale apart, so a thinner part of it can be missed.
struct ForbiddenRegion {
  /// For each point, 1 if it lies within, and else 0.
  std::function<Vector(const Matrix& points)> holds;
  RowVector scale;  ///< The extent of the space along each axis.

  /// 1 away from it, rising within a thin margin, and very large on a link that enters it.
  [[nodiscard]] LinkScaling barrier() const;
  /// NaN on a link that enters it, and else 1.
  [[nodiscard]] LinkScaling test() const;
};

}  // namespace geodesica::latent

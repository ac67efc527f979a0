#pragma once

#include "geodesica/manifold/manifold.h"

namespace geodesica::stats {

/// The point at `share` times the components from a centre, in its chart. Where the metric is nearly singular or a wall
/// is near, a chart's step goes much farther than it should; `share` is halved until it does not.
[[nodiscard]] inline RowVector step_from(const Manifold& manifold, const RowVector& center, const RowVector& components,
                                         double& share) {
  const std::unique_ptr<Chart> chart = manifold.chart(center);
  for (int halvings = 0;; ++halvings, share /= 2) {
    RowVector point = chart->points(share * components);
    if (halvings == 12 ||
        (point.allFinite() && manifold.rough_distances(center, point)(0, 0) <= 3 * share * components.norm()))
      return point;
  }
}

}  // namespace geodesica::stats

#pragma once

#include "geodesica/core/random.h"
#include "geodesica/hierarchy/relation.h"

namespace geodesica::hierarchy {

/// No point lies farther from the origin. There, 1 − ‖x‖² in the ball is 5e-14, which float64 still holds to 0.5%.
inline constexpr double max_radius = 32;

struct Layout {
  Matrix directions;  ///< Unit vectors.
  Vector radii;       ///< Hyperbolic distances from the origin.
  Vector caps;        ///< The angle around its direction that each node's subtree keeps to.
};

/// In the manner of Sarkar (2011): each subtree gets a cap of directions inside its parent's, apart from its siblings'.
/// A node lies where it is nearer than the root to just the far points of its cap.
[[nodiscard]] Layout lay_out(const Forest& forest, Index dim, Random& random);

}  // namespace geodesica::hierarchy

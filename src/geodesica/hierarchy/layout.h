#pragma once

#include "geodesica/core/random.h"
#include "geodesica/hierarchy/ancestry.h"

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

/// The same in two dimensions, where it needs no training: in a tree, nearly every node has all its ancestors nearest.
/// The links must have no cycle.
[[nodiscard]] Layout lay_out_circle(const Ancestry& ancestry, const Relation& links);

}  // namespace geodesica::hierarchy

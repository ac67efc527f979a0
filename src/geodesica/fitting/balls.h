#pragma once

#include "geodesica/core/matrix.h"
#include "geodesica/net/graph/graph.h"

namespace geodesica::fitting {

/// Balls that cover some points, and are as small as those lie close. They tell how far any place is from the points.
struct Balls {
  Matrix centers;
  Vector radii;

  /// A soft minimum of ‖x − center‖² / radius² over the balls: under about ½ among the points, and rising without end
  /// away from them.
  [[nodiscard]] net::Value remoteness(const net::Value& x) const;
  /// The remoteness past which a place no longer lies among the points, nor in a chance hole between them.
  [[nodiscard]] double edge_of(ConstMatrixView points, Index latents) const;
};

/// The rank of the neighbour that a ball reaches.
inline constexpr Index ball_neighbors = 12;
/// Up to so many latents, the codes fill their region.
constexpr Index few_latents = 3;

/// About one ball for three points, of a sample of at most `most_points`; and one for each point that those miss.
[[nodiscard]] Balls cover_by_balls(ConstMatrixView points, Index most_points);

}  // namespace geodesica::fitting

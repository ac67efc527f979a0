#pragma once

#include "geodesica/geodesic/maps/tangent_space.h"

namespace geodesica {

/// The end of a geodesic.
struct Shot {
  Answer end;
  RowVector velocity;
  bool exhausted = false;  ///< Whether a flight ran out of steps, as one does among too many creases.
};

/// The exponential map. Each step solves for the next node at which the discrete energy is stationary, so it sees
/// the creases of a ReLU decoder, which the geodesic equation does not. The whole flight is repeated with halved steps
/// until its end settles within the share `tolerance` of its length.
Task<Shot> exp_map(Oracle& oracle, RowVector point, const TangentSpace& start, RowVector vector, double tolerance);

/// The length of the straight segment between two points that are near each other.
Task<double> near_distance(Oracle& oracle, RowVector a, RowVector b);

}  // namespace geodesica

#pragma once

#include "geodesica/geodesic/maps/tangent_space.h"

namespace geodesica {

/// The Gaussian curvature at a point of a two-dimensional metric, as a vector of one value. It is Brioschi's formula
/// on central differences of the tensors, at the step where neighbouring steps agree best. `scale` is the extent of
/// the space along each axis. It has converged if error <= tolerance * (|K| + the inverse square of that extent's
/// length).
Task<Answer> gaussian_curvature(Probe& probe, RowVector point, RowVector scale, double tolerance);

}  // namespace geodesica

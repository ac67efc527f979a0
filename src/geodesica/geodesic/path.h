#pragma once

#include "geodesica/core/matrix.h"
#include "geodesica/core/status.h"

namespace geodesica {

/// A polyline between two points, and what is known of its length.
struct Path {
  Matrix points;   ///< (segments + 1, dim), from the first point to the second.
  Vector steps;    ///< The length of each segment.
  double length = 0;  ///< Of this polyline under the metric.
  /// An estimate of the error in `length` plus the polyline's excess over the geodesic beside it.
  double error = 0;
  Status status = Status::converged;
};

/// The result for a line on which the metric is not defined.
[[nodiscard]] inline Path undefined_path(const Matrix& points) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  return {points, Vector::Constant(points.rows() - 1, nan), nan, nan, Status::not_finite};
}

}  // namespace geodesica

#pragma once

#include "geodesica/core/matrix.h"
#include "geodesica/core/status.h"

namespace geodesica {

/// A polyline between two points, and what is known of its length.
struct Path {
  Matrix points;      ///< (segments + 1, dim), from the first point to the second.
  Vector steps;       ///< The length of each segment.
  double length = 0;  ///< Of this polyline under the metric.
  /// An estimate of the error in `length` plus the polyline's excess over the geodesic beside it.
  double error = 0;
  Status status = Status::converged;
  /// How far out its farthest point lies, where 1 is the edge of the bulk of the codes; 0 if there are none.
  double reach = 0;

  /// Past this reach, a path leaves the region of the codes. On the benchmark's decoders, nine in ten
  /// tethered paths stay under 2.3, while bare ones that take a shortcut go to between 5 and 70.
  static constexpr double stray_reach = 3;
};

/// The result for a line on which the metric is not defined.
[[nodiscard]] Path undefined_path(const Matrix& points);

/// From the second point to the first.
[[nodiscard]] Path reverse(Path path);

/// The paths as one array (n, points, dim). Shorter ones are filled up with points on their own segments.
[[nodiscard]] Array stack_paths(std::span<const Path> paths);

/// The lengths of the segments once the path is filled up to `count` points.
[[nodiscard]] RowVector filled_steps(const Path& path, Index count);

/// `count` points at equal steps of length along each path, one path after the other. `count` is at least 2.
[[nodiscard]] Matrix sample_paths(std::span<const Path> paths, Index count);

}  // namespace geodesica

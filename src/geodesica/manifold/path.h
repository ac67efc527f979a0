#pragma once

#include "geodesica/core/matrix.h"
#include "geodesica/core/status.h"

namespace geodesica {

/// How a path came about.
struct PathDetails {
  /// Where its first guess came from.
  enum class Route : std::uint8_t {
    formula,       ///< None was needed: the space has a closed form, or the two ends are the same.
    straight,      ///< The straight line.
    grid,          ///< A route on the grid, with two or three latents.
    table,         ///< The same, and the path was also solved on a table of the metric.
    codes,         ///< A route on the graph of codes.
    arch,          ///< An arch to one side of the straight line.
    initial,       ///< An earlier path.
    tangents,      ///< The ends are too close for chords, so the straight line was measured by the Jacobian.
    through_data,  ///< It follows the codes, and was not shortened.
  };
  /// Why the solver stopped.
  enum class Ending : std::uint8_t {
    tolerance,   ///< The error is within the tolerance.
    budget,      ///< The decoder passes that a pair may take are spent.
    resolution,  ///< The path cannot be divided more finely.
    time,        ///< The time limit passed.
    undefined,   ///< The metric is not finite on any start.
    blocked,     ///< Every line that was tried enters a keep-out.
  };

  Route route = Route::formula;
  Ending ending = Ending::tolerance;
  Index starts = 0;  ///< The first guesses that were tried.
  Index passes = 0;  ///< Forward and backward through the decoder, for this pair alone; a forward one counts half.
  double tether_share = 0;  ///< Of the length that the solver minimized.
};

/// The names that the command line prints.
[[nodiscard]] std::string_view to_string(PathDetails::Route route);
[[nodiscard]] std::string_view to_string(PathDetails::Ending ending);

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
  PathDetails details;

  /// Past this reach, a path leaves the region of the codes. Tethered paths stay under about 2, while bare ones that
  /// take a shortcut go past 5.
  static constexpr double stray_reach = 3;
};

/// The ending that goes with a status, for a result that tells no more.
[[nodiscard]] PathDetails::Ending ending_of(Status status);

/// The result for a line that has no length.
[[nodiscard]] Path undefined_path(const Matrix& points, Status status = Status::not_finite);

/// From the second point to the first.
[[nodiscard]] Path reverse(Path path);

/// The paths as one array (n, points, dim). Shorter ones are filled up with points on their own segments.
[[nodiscard]] Array stack_paths(std::span<const Path> paths);

/// The lengths of the segments once the path is filled up to `count` points.
[[nodiscard]] RowVector filled_steps(const Path& path, Index count);

/// `count` points at equal steps of length along each path, one path after the other. `count` is at least 2.
[[nodiscard]] Matrix sample_paths(std::span<const Path> paths, Index count);

}  // namespace geodesica

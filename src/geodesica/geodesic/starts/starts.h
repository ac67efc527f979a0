#pragma once

// The first guesses from which geodesics are sought.

#include "geodesica/geodesic/context/solver_context.h"
#include "geodesica/geodesic/refine/path_error.h"

namespace geodesica {

struct PathStart {
  Matrix nodes;
  PathDetails::Route route;
  /// Whether it has its ridges crossed in the right places already, so that it must keep to its valley.
  bool near = false;
  double length = 0;  ///< An estimate, or 0 if there is none.
  double margin = 0;  ///< The share by which `length` usually overstates the geodesic's, at most.
};

/// The straight line, bent a little: it can be a saddle, from which no gradient leads away.
[[nodiscard]] PathStart straight_start(ConstRowView a, ConstRowView b, const MeanMetric& mean, const Tuning& tuning);

/// With one latent, the only line from a up to b. It has nodes at the `marks` between them.
[[nodiscard]] PathStart line_start(double a, double b, std::span<const double> marks);

/// An earlier path, with its ends moved to a and b and its other nodes in proportion.
[[nodiscard]] PathStart earlier_start(const Matrix& nodes, ConstRowView a, ConstRowView b, const RowVector& scale);

/// A user's curve with the nodes that an earlier path needs: a stored path is filled up with points on its own
/// segments.
[[nodiscard]] Matrix without_straight_nodes(const Matrix& curve, const RowVector& scale);

/// A route in each valley of a grid that may hold the shortest path.
[[nodiscard]] std::vector<PathStart> grid_starts(const SolverContext& context, const GridMap& map, ConstRowView a,
                                                 ConstRowView b);

/// The route along the data, if one joins the two points. It calls the metric.
[[nodiscard]] std::vector<PathStart> data_starts(const SolverContext& context, ConstRowView a, ConstRowView b);

/// The route on the graph of codes, if that joins the two points.
[[nodiscard]] std::vector<PathStart> code_starts(const SolverContext& context, const Roadmap& roadmap, ConstRowView a,
                                                 ConstRowView b);

/// Lines that lead elsewhere than a geodesic: its mirror image in the straight line, and arches towards and away from
/// some codes.
[[nodiscard]] std::vector<PathStart> arch_starts(const SolverContext& context, const Matrix& found);

/// The length of each segment, with each latent in units of its `scale`.
[[nodiscard]] Vector scaled_extents(const Matrix& nodes, const RowVector& scale);

}  // namespace geodesica

#include <algorithm>

#include "geodesica/geodesic/grid/table_path.h"
#include "geodesica/geodesic/starts/starts.h"

namespace geodesica {
namespace {

/// A route that was not looked at may be overstated this many times as much as those that were (bench/accuracy.py).
constexpr double unseen_overstatement = 3;

/// Infinite if the polyline leaves the grid.
double grid_length(const MetricGrid& grid, const Matrix& nodes) {
  double length = 0;
  for (Index i = 1; i < nodes.rows(); ++i) {
    const MetricGrid::Place from = grid.place(nodes.row(i - 1));
    const MetricGrid::Place to = grid.place(nodes.row(i));
    if (!grid.holds(from) || !grid.holds(to)) return HUGE_VAL;
    length += grid.length(from, to);
  }
  return length;
}

/// Shortens a route as far as that takes no pass of the decoder.
PathStart start_beside(const GridMap& map, const Route& route, const Tuning& tuning) {
  constexpr auto from_grid = PathDetails::Route::grid;
  // Within a cell or two, the grid knows less than the straight line.
  if (route.lengths.size() <= 3)
    return {straight_line(route.nodes.topRows(1), route.nodes.bottomRows(1), 4), PathDetails::Route::straight};
  const double on_grid = grid_length(map.grid, route.nodes);
  const auto estimate = [&](double shortened) {
    return route.lengths.sum() - (std::isfinite(on_grid) ? std::max(on_grid - shortened, 0.0) : 0);
  };
  const auto segments = std::min(tuning.taut_segments, route.lengths.size());
  const Matrix taut = pull_taut(map.grid, route, segments).nodes;
  const double taut_length = grid_length(map.grid, taut);
  if (map.table) {
    // The table interpolates the grid smoothly, which loses part of a thin wall. Its line serves if the grid finds it
    // no longer than the taut one, within half of the default tolerance, and agrees on its length.
    const Route relaxed = straighten(*map.table, route);
    const double checked = grid_length(map.grid, relaxed.nodes);
    if (checked <= 1.005 * taut_length && std::abs(relaxed.lengths.sum() / checked - 1) < tuning.route_margin)
      return {relaxed.nodes, from_grid, true, estimate(checked)};
  }
  return {taut.rows() > 2 ? taut : fill_up(taut, 3), from_grid, true, estimate(taut_length), tuning.route_margin};
}

}  // namespace

std::vector<PathStart> grid_starts(const SolverContext& context, const GridMap& map, ConstRowView a, ConstRowView b) {
  const Tuning& tuning = context.tuning();
  std::vector<PathStart> starts;
  // Only the roads have been measured as whole segments. A shortcut that the cells allow could cross a narrow cost.
  if (context.hints().has_narrow_costs) {
    for (const Route& route : map.roadmap.routes(a, b, tuning.routes, tuning.route_slack)) {
      const Matrix nodes = without_straight_nodes(route.nodes, context.scale());
      starts.push_back(
          {fill_up(nodes, std::max(nodes.rows(), tuning.other_segments + 1)), PathDetails::Route::grid, true});
    }
    return starts;
  }
  double overstated = 0;
  const auto search = [&](Index count, double slack) {
    starts.clear();
    for (const Route& route : map.roadmap.routes(a, b, count, slack)) {
      starts.push_back(start_beside(map, route, tuning));
      if (starts.back().length > 0) overstated = std::max(overstated, route.lengths.sum() / starts.back().length - 1);
    }
  };
  search(tuning.routes, tuning.route_slack);
  // Where the metric is far from isotropic, the roads' few directions overstate some valleys much more than others.
  if (overstated > tuning.route_margin)
    search(2 * tuning.routes, tuning.route_slack + unseen_overstatement * overstated);
  if (context.hints().wall == MetricHints::Wall::nearness && context.dim() > 2) {
    for (PathStart& start : starts) start.margin = tuning.rippled_margin;
  }
  return starts;
}

}  // namespace geodesica

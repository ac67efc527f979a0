#include "geodesica/geodesic/search/grid_starts.h"

#include <algorithm>

#include "geodesica/geodesic/roadmaps/table_path.h"

namespace geodesica {
namespace {

/// A route that is pulled taut keeps about this many segments, as the straight line's first look has.
constexpr Index taut_segments = 8;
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

/// For a pair that the shared grid does not hold. It has room for a half circle on either side of the pair.
MetricGrid own_grid(const SolverContext& context, const Route& straight) {
  const Matrix ends = straight.nodes({Index{0}, straight.nodes.rows() - 1}, Eigen::all);
  const RowVector scale = context.scale();
  const RowVector padding = 0.75 * differences(ends).cwiseQuotient(scale).norm() * scale;
  const Box box{ends.colwise().minCoeff() - padding, ends.colwise().maxCoeff() + padding};
  const double typical = straight.lengths.allFinite() ? straight.lengths.sum() : HUGE_VAL;
  return adaptive_grid(context.metric(), box, ends, typical, GridUse::single);
}

/// A grid with its roadmap, and perhaps its table.
struct GridView {
  const MetricGrid& grid;
  const Roadmap& roadmap;
  const MetricTable* table;
};

/// Shortens a route as far as that takes no row of the decoder.
PathStart start_beside(const GridView& view, const Route& route) {
  const double on_grid = grid_length(view.grid, route.nodes);
  const auto estimate = [&](double shortened) {
    return route.lengths.sum() - (std::isfinite(on_grid) ? std::max(on_grid - shortened, 0.0) : 0);
  };
  const Matrix taut = pull_taut(view.grid, route, std::min(taut_segments, route.lengths.size())).nodes;
  const double taut_length = grid_length(view.grid, taut);
  if (view.table != nullptr) {
    // The table interpolates the grid smoothly, which loses part of a thin wall. Its line serves if the grid finds it
    // no longer than the taut one, within half of the default tolerance, and agrees on its length.
    const Route relaxed = straighten(*view.table, route);
    const double checked = grid_length(view.grid, relaxed.nodes);
    if (checked <= 1.005 * taut_length && std::abs(relaxed.lengths.sum() / checked - 1) < route_margin)
      return {relaxed.nodes, estimate(checked), Descent::Origin::near};
  }
  return {taut.rows() > 2 ? taut : fill_up(taut, 3), estimate(taut_length), Descent::Origin::near, route_margin};
}

std::vector<PathStart> starts_on(const GridView& view, const Route& straight) {
  std::vector<PathStart> starts;
  double overstated = 0;
  const auto search = [&](Index count, double slack) {
    starts.clear();
    for (const Route& route :
         view.roadmap.routes(straight.nodes.topRows(1), straight.nodes.bottomRows(1), count, slack)) {
      // Within a cell or two, the grid knows less than the straight line.
      if (route.lengths.size() <= 3 && straight.lengths.allFinite()) {
        starts.push_back({straight_line(straight.nodes.topRows(1), straight.nodes.bottomRows(1), 4),
                          straight.lengths.sum(), Descent::Origin::rough, route_margin});
        continue;
      }
      starts.push_back(start_beside(view, route));
      overstated = std::max(overstated, route.lengths.sum() / starts.back().length - 1);
    }
  };
  search(usual_routes, usual_slack);
  // Where the metric is far from isotropic, the roads' few directions overstate some valleys much more than others.
  if (overstated > route_margin) search(2 * usual_routes, usual_slack + unseen_overstatement * overstated);
  return starts;
}

/// Whether no node of a line is farther from the other line than half of that one's mean step.
bool repeats(const Matrix& nodes, const Matrix& other) {
  const Matrix filled = fill_up(other, 4 * other.rows());
  const double reach = differences(other).rowwise().norm().mean() / 2;
  return std::ranges::all_of(
      nodes.rowwise(), [&](const auto& node) { return (filled.rowwise() - node).rowwise().norm().minCoeff() < reach; });
}

}  // namespace

Task<std::vector<PathStart>> grid_starts(Probe& probe, const SolverContext& context, const Route& straight) {
  const bool covered = context.covers(straight.nodes.topRows(1)) && context.covers(straight.nodes.bottomRows(1));
  std::optional<MetricGrid> own;
  std::optional<Roadmap> own_map;
  std::vector<GridView> views;
  const std::function<void()> fetch = [&] {
    if (const Roadmap* shared = context.roadmap())
      views.push_back({context.grid(), *shared, covered && context.dim() == 2 ? &context.grid_table() : nullptr});
    if (covered) return;
    own_map = grid_roadmap(own.emplace(own_grid(context, straight)), context.metric());
    views.push_back({*own, *own_map, nullptr});
  };
  co_await probe.call(fetch);
  std::vector<PathStart> all;
  for (const GridView& view : views) std::ranges::move(starts_on(view, straight), std::back_inserter(all));
  std::ranges::stable_sort(all, {}, &PathStart::length);
  const RowVector inverse_scale = context.scale().cwiseInverse();
  const auto scaled = [&](const PathStart& start) -> Matrix { return start.nodes * inverse_scale.asDiagonal(); };
  std::vector<PathStart> distinct;
  for (PathStart& start : all) {
    if (std::ranges::none_of(distinct, [&](const PathStart& other) { return repeats(scaled(start), scaled(other)); }))
      distinct.push_back(std::move(start));
  }
  co_return distinct;
}

}  // namespace geodesica

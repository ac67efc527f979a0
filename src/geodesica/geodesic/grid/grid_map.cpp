#include "geodesica/geodesic/grid/grid_map.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "geodesica/core/indices.h"
#include "geodesica/core/parallel.h"

namespace geodesica {
namespace {

/// A shortcut may be longer than the hops it replaces by this share of a segment: under a third of the default
/// tolerance.
constexpr double taut_slack = 0.003;

/// The steps of up to `reach` cells along each axis that pass no other cell's centre.
std::vector<Eigen::Array3d> stencil(Index dim, int reach) {
  const int depth = dim == 2 ? 0 : reach;
  std::vector<Eigen::Array3d> steps;
  for (int z = -depth; z <= depth; ++z) {
    for (int y = -reach; y <= reach; ++y) {
      for (int x = -reach; x <= reach; ++x) {
        if (std::gcd(x, std::gcd(y, z)) == 1) steps.emplace_back(x, y, z);
      }
    }
  }
  return steps;
}

/// For each cell that is a leaf, its place among them.
std::vector<Index> numbers_of(const MetricGrid& grid, const std::vector<Index>& leaves) {
  std::vector<Index> numbers(grid.cells().size());
  for (Index k = 0; const Index leaf : leaves) numbers[leaf] = k++;
  return numbers;
}

Matrix centers_of(const MetricGrid& grid, const std::vector<Index>& leaves) {
  Matrix points(leaves.size(), grid.dim());
  for (Index k = 0; const Index leaf : leaves) points.row(k++) = grid.point(grid.cells()[leaf].center());
  return points;
}

/// From each leaf to those that lie up to `reach` of its own sides away.
std::vector<Graph::Road> roads_of(const MetricGrid& grid, const std::vector<Index>& leaves, int reach) {
  constexpr Index block = 256;
  const std::vector<MetricGrid::Cell>& cells = grid.cells();
  const std::vector<Index> numbers = numbers_of(grid, leaves);
  const std::vector<Eigen::Array3d> steps = stencil(grid.dim(), reach);
  std::vector<std::vector<Graph::Road>> blocks(ceil_div(std::ssize(leaves), block));
  parallel_for(std::ssize(blocks), [&](Index b) {
    std::vector<Index> targets;
    for (Index k = b * block; k < std::min((b + 1) * block, std::ssize(leaves)); ++k) {
      const MetricGrid::Cell& cell = cells[leaves[k]];
      targets.clear();
      for (const Eigen::Array3d& step : steps) {
        const MetricGrid::Place place = cell.center() + step * cell.size();
        if (!grid.holds(place)) continue;
        // A leaf finds those of its own level, and is found by all smaller ones beside it.
        const Index target = grid.leaf_at(place);
        const int finer = cells[target].level - cell.level;
        if (finer == 0 ? target < leaves[k] : finer < 0) targets.push_back(target);
      }
      std::ranges::sort(targets);
      targets.erase(std::ranges::unique(targets).begin(), targets.end());
      for (const Index target : targets)
        blocks[b].push_back({k, numbers[target], grid.length(cell.center(), cells[target].center())});
    }
  });
  std::vector<Graph::Road> roads;
  for (const auto& some : blocks) roads.insert(roads.end(), some.begin(), some.end());
  return roads;
}

Roadmap roadmap_of(const MetricGrid& grid, const Metric& metric, GridUse use) {
  const std::vector<Index> leaves = grid.leaves();
  std::vector<Graph::Road> roads = roads_of(grid, leaves, (grid.dim() == 2 ? 3 : 2) - (use == GridUse::coarse ? 1 : 0));
  const Matrix points = centers_of(grid, leaves);
  // The grid's surface has cracks where cells of two sizes meet, through which a route could climb a wall for free.
  // True chords have none, and the surface keeps them from jumping a ridge.
  std::vector<Link> links;
  for (const Graph::Road& road : roads) links.push_back({road.from, road.to});
  const Vector energies = metric.link_energies(points, links);
  for (Index i = 0; Graph::Road & road : roads) road.length = std::max(std::sqrt(energies[i++]), road.length);
  Vector sizes(leaves.size());
  for (Index k = 0; const Index leaf : leaves) sizes[k++] = grid.cells()[leaf].size();
  const auto locate = [&grid, numbers = numbers_of(grid, leaves)](ConstRowView point) {
    const MetricGrid::Place place = grid.place(point);
    return grid.holds(place) ? numbers[grid.leaf_at(place)] : -1;
  };
  return {points, roads, (grid.box().high - grid.box().low) / static_cast<double>(grid.side()), sizes, locate};
}

}  // namespace

GridMap::GridMap(const Metric& metric, MetricGrid cells, GridUse use)
    : grid(std::move(cells)), roadmap(roadmap_of(grid, metric, use)) {
  if (use == GridUse::single) return;
  roadmap.add_landmarks();
  if (grid.dim() == 2) table.emplace(grid);
}

Graph touching_leaves(const MetricGrid& grid) {
  const std::vector<Index> leaves = grid.leaves();
  return {std::ssize(leaves), roads_of(grid, leaves, 1)};
}

Route pull_taut(const MetricGrid& grid, const Route& route, Index segments) {
  std::vector<MetricGrid::Place> places;
  for (const auto& node : route.nodes.rowwise()) places.push_back(grid.place(node));
  Vector hops = route.lengths;
  const auto direct = [&](Index i, Index j) {
    return grid.holds(places[i]) && grid.holds(places[j]) ? grid.length(places[i], places[j]) : HUGE_VAL;
  };
  for (Index i = 0; i < hops.size(); ++i) {
    if (const double length = direct(i, i + 1); std::isfinite(length)) hops[i] = length;
  }
  const double longest = hops.sum() / static_cast<double>(segments);
  std::vector<Index> kept{0};
  std::vector<double> lengths;
  for (Index i = 0; i < hops.size(); i = kept.back()) {
    kept.push_back(i + 1);
    lengths.push_back(hops[i]);
    for (Index j = i + 2; j <= hops.size() && hops.segment(i, j - i).sum() <= 2 * longest; ++j) {
      const double length = direct(i, j);
      if (length <= std::min(longest, hops.segment(i, j - i).sum() + taut_slack * longest))
        std::tie(kept.back(), lengths.back()) = std::pair(j, length);
    }
  }
  // The centre of an end's cell may lie behind that end, however long the hop to it is.
  for (const bool at_start : {true, false}) {
    if (kept.size() < 3) break;
    const Index k = at_start ? 1 : std::ssize(kept) - 2;
    const double length = direct(kept[k - 1], kept[k + 1]);
    if (!(length < lengths[at_start ? k : k - 1])) continue;
    lengths[k - 1] = length;
    lengths.erase(lengths.begin() + k);
    kept.erase(kept.begin() + k);
  }
  return {route.nodes(kept, Eigen::all), Eigen::Map<Vector>(lengths.data(), std::ssize(lengths))};
}

}  // namespace geodesica

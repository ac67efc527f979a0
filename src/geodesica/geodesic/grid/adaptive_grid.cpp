#include <algorithm>
#include <cmath>
#include <map>

#include "geodesica/core/indices.h"
#include "geodesica/core/quantile.h"
#include "geodesica/geodesic/grid/grid_map.h"

namespace geodesica {
namespace {

// The values in this file are the cheapest that miss no valley in bench/accuracy.py.

/// A cell is split if it holds more than this share of the codes, so that pairs of them lie some cells apart.
constexpr double crowded_share = 0.01;
constexpr double crowded_codes = 4;
/// Cells are left whole if the way to them and back is longer than this many times that of the paths between codes,
/// plus this share of a typical path.
constexpr double farthest_detour = 3;
constexpr double free_detour = 0.1;

/// The cells that a grid may have. All of level 0 are split, and at most `cells_a_level` made on each later level.
struct GridBudget {
  Index side;
  Index rim;        ///< Room for paths that go far around the codes. Its cells are split only where they matter.
  int even_levels;  ///< The cells that are not in the rim reach at least this level.
  int levels;
  Index cells_a_level;
  double relative_error;  ///< A cell is split if its surface may be wrong by this share of a path through it.
};

GridBudget budget_of(Index dim, GridUse use) {
  if (use == GridUse::coarse) return dim == 2 ? GridBudget{4, 2, 3, 6, 1600, 0.02} : GridBudget{3, 1, 1, 4, 1200, 0.04};
  if (use == GridUse::fine) return dim == 2 ? GridBudget{4, 2, 3, 8, 40000, 0.02} : GridBudget{3, 1, 2, 6, 12000, 0.04};
  return dim == 2 ? GridBudget{12, 0, 1, 3, 600, 0.02} : GridBudget{5, 0, 1, 3, 600, 0.04};
}

/// How far a child's chord is from half its parent's, in the worst of the directions of edges and diagonals. That is
/// about how far the surface through the parent's corners passes from the true one.
double surplus(const Eigen::Matrix3d& child, const Eigen::Matrix3d& parent, Index dim) {
  double worst = 0;
  for (Index i = 0; i < dim; ++i) {
    for (Index j = 0; j < dim; ++j) {
      const Eigen::Vector3d step = Eigen::Vector3d::Unit(i) + (i < j ? 1 : i > j ? -1 : 0) * Eigen::Vector3d::Unit(j);
      const auto length = [&](const Eigen::Matrix3d& tensor) { return std::sqrt(std::abs(step.dot(tensor * step))); };
      worst = std::max(worst, std::abs(length(child) - length(parent) / 2) / step.norm());
    }
  }
  return worst;
}

/// What the grid so far says of the paths between codes.
struct Traffic {
  std::vector<double> shares;     ///< Of the codes in each cell.
  std::vector<double> distances;  ///< From each cell to the nearest code.
  double farthest;                ///< How far from all codes the paths between codes get.
};

Traffic traffic_of(const MetricGrid& grid, const Matrix& codes) {
  Traffic traffic{std::vector<double>(grid.cells().size()), std::vector<double>(grid.cells().size())};
  const std::vector<Index> leaves = grid.leaves();
  std::vector<Index> numbers(grid.cells().size());
  for (Index k = 0; const Index leaf : leaves) numbers[leaf] = k++;
  std::vector<Graph::Edge> homes;
  for (const auto& code : codes.rowwise()) {
    const Index leaf = grid.leaf_at(grid.place(code));
    traffic.shares[leaf] += 1 / static_cast<double>(codes.rows());
    homes.push_back({static_cast<std::int32_t>(numbers[leaf]), 0});
  }
  const Graph roadmap = touching_leaves(grid);
  const std::vector<float> distances = roadmap.search(homes).distances;
  for (size_t k = 0; k < leaves.size(); ++k) traffic.distances[leaves[k]] = roadmap.unit() * distances[k];
  // The paths from one code cross every gap that parts the codes. Each code gets the largest distance on its way.
  const Graph::Tree paths = roadmap.search({homes[0]});
  Vector highest = Vector::Zero(codes.rows());
  for (Index k = 0; k < highest.size(); ++k) {
    for (Index node = homes[k].to; node >= 0; node = paths.parents[node])
      highest[k] = std::max<double>(highest[k], distances[node]);
  }
  traffic.farthest = roadmap.unit() * quantile(highest, 0.99);
  return traffic;
}

/// For each cell from `first` on that holds a code, how much farther that code is from a corner than the grid allows. A
/// fitted σ has a pit around each lone code, which no corner of its cell need be in.
std::vector<double> misses_at_codes(const MetricGrid& grid, const Metric& metric, const Matrix& codes, Index first) {
  std::map<Index, Index> residents;
  for (Index i = 0; i < codes.rows(); ++i) {
    if (const Index leaf = grid.leaf_at(grid.place(codes.row(i))); leaf >= first) residents.emplace(leaf, i);
  }
  Matrix points(2 * residents.size(), grid.dim());
  std::vector<Link> links;
  for (Index row = 0; const auto& [leaf, code] : residents) {
    points.row(row) = codes.row(code);
    points.row(row + 1) = grid.point(grid.cells()[leaf].corner.cast<double>() * grid.cells()[leaf].size());
    links.push_back({row, row + 1});
    row += 2;
  }
  const Vector chords = metric.link_energies(points, links).cwiseSqrt();
  std::vector<double> misses(grid.cells().size());
  for (Index k = 0; const auto& [leaf, code] : residents)
    misses[leaf] = std::fmax(chords[k++] - std::sqrt(grid.dim() * grid.tensor(leaf).trace()), 0);
  return misses;
}

}  // namespace

MetricGrid adaptive_grid(const Metric& metric, const Box& box, const Matrix& codes, double typical, GridUse use) {
  const GridBudget budget = budget_of(metric.dim(), use);
  const Index children = Index{1} << metric.dim();
  MetricGrid grid(metric, box, budget.side, budget.rim);
  std::vector<Index> parents = index_range(0, std::ssize(grid.cells()));
  for (int level = 1; !parents.empty(); ++level) {
    const Index first = std::ssize(grid.cells());
    grid.split(metric, parents);
    if (level == budget.levels) break;
    const Traffic traffic = traffic_of(grid, codes);
    const std::vector<double> misses = misses_at_codes(grid, metric, codes, first);
    std::vector<std::pair<double, Index>> relative_errors;
    for (const Index parent : parents) {
      const Eigen::Matrix3d whole = grid.tensor(parent);
      for (const Index i : index_range(grid.cells()[parent].children, grid.cells()[parent].children + children)) {
        // A path between codes that enters the cell is at least twice as long as the cell is from the nearest code.
        const Eigen::Matrix3d tensor = grid.tensor(i);
        const double crossing = std::sqrt(tensor.trace());
        const double detour = 2 * std::max(traffic.distances[i] - crossing, 0.0);
        const double relative_error =
            std::max(surplus(tensor, whole, metric.dim()), misses[i]) / (typical + detour + crossing);
        const bool crowded =
            traffic.shares[i] > std::max(crowded_share, crowded_codes / static_cast<double>(codes.rows()));
        if (crowded || (level < budget.even_levels && !grid.in_rim(grid.cells()[i]))) {
          relative_errors.emplace_back(HUGE_VAL, i);
        } else if (relative_error > budget.relative_error &&
                   detour <= farthest_detour * traffic.farthest + free_detour * typical) {
          relative_errors.emplace_back(relative_error, i);
        }
      }
    }
    std::ranges::sort(relative_errors, std::greater());
    relative_errors.resize(std::min(std::ssize(relative_errors), budget.cells_a_level / children));
    parents.clear();
    for (const auto& [relative_error, cell] : relative_errors) parents.push_back(cell);
    std::ranges::sort(parents);
  }
  return grid;
}

}  // namespace geodesica

#include "geodesica/geodesic/starts/detours.h"

#include <algorithm>
#include <numbers>

#include "geodesica/core/points.h"
#include "geodesica/geodesic/starts/starts.h"

namespace geodesica {
namespace {

/// A coarser line is divided, so that a cut can lie near the obstacle.
constexpr Index fewest_cut_nodes = 65;
constexpr Index detour_segments = 12;
constexpr Index most_sides = 4;
/// From one height of a bend to the next.
constexpr double height_growth = 1.4;

/// Unit vectors at right angles to a chord, in units of the codes' spread.
std::vector<RowVector> sides_of(const SolverContext& context, const RowVector& chord) {
  const Index dim = context.dim();
  const CodeRegion* const region = context.region();
  Matrix tried = Matrix::Identity(std::min(dim, most_sides), dim);
  if (dim > most_sides && region != nullptr) {
    tried = (region->sample.topRows(std::min(most_sides, region->sample.rows())).rowwise() - region->mean) *
            context.scale().cwiseInverse().asDiagonal();
  }
  std::vector<RowVector> taken{chord.normalized()};
  std::vector<RowVector> sides;
  for (const auto& row : tried.rowwise()) {
    RowVector side = row.normalized();
    for (const RowVector& other : taken) side -= side.dot(other) * other;
    if (side.norm() < 0.1) continue;
    taken.emplace_back(side.normalized());
    sides.insert(sides.end(), {taken.back(), -taken.back()});
  }
  return sides;
}

Matrix bent_aside(Matrix nodes, const RowVector& shift) {
  const Index segments = nodes.rows() - 1;
  for (Index i = 1; i < segments; ++i)
    nodes.row(i) += std::sin(std::numbers::pi * static_cast<double>(i) / static_cast<double>(segments)) * shift;
  return nodes;
}

}  // namespace

Detours find_detours(const SolverContext& context, const Matrix& line) {
  const Matrix nodes = fill_up(line, std::max(line.rows(), fewest_cut_nodes));
  const Vector extents = scaled_extents(nodes, context.scale());
  const std::vector<Index> blocked = context.blocked_segments(nodes);
  if (blocked.empty()) return {};
  Index first = blocked[0];
  Index last = first + 1;
  for (size_t k = 1; k < blocked.size() && blocked[k] == last; ++k) ++last;
  const double within = extents.segment(first, last - first).sum();
  const Index entry = first;
  const Index exit = last;
  // The cuts lie as far from the obstacle as the highest bend is high.
  for (double reach = within; reach > 0 && reach < 2 * extents.sum(); reach *= 2) {
    while (first > 0 && extents.segment(first, entry - first).sum() < reach) --first;
    while (last < extents.size() && extents.segment(exit, last - exit).sum() < reach) ++last;
    const Matrix stretch =
        equal_steps(nodes.middleRows(first, last - first + 1), extents.segment(first, last - first), detour_segments);
    Detours found{nodes.topRows(first + 1), nodes.bottomRows(nodes.rows() - last)};
    for (const RowVector& side :
         sides_of(context, (nodes.row(last) - nodes.row(first)).cwiseQuotient(context.scale()))) {
      for (int lower = 5; lower >= 0; --lower) {
        Matrix way = bent_aside(stretch, reach / std::pow(height_growth, lower) * side.cwiseProduct(context.scale()));
        if (context.is_blocked(way)) continue;
        found.ways.push_back(std::move(way));
        break;
      }
    }
    if (!found.ways.empty()) return found;
  }
  return {};
}

}  // namespace geodesica

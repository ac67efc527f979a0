#include "geodesica/geodesic/bulk/rough_distances.h"

#include "geodesica/core/watchdog.h"
#include "geodesica/manifold/curve.h"

namespace geodesica {

Matrix estimate_distances(const SolverContext& context, ConstMatrixView a, ConstMatrixView b) {
  const Roadmap* const roadmap = context.roadmap();
  Matrix lengths = roadmap != nullptr ? roadmap->lengths(a, b) : Matrix::Constant(a.rows(), b.rows(), HUGE_VAL);
  // A grid knows little within a cell or two, and nothing outside; a graph over codes makes long detours.
  const RowVector inverse_scale = context.scale().cwiseInverse();
  const auto needs_line = [&](Index i, Index j) {
    return !context.has_grid() || !context.covers(a.row(i)) || !context.covers(b.row(j)) ||
           (a.row(i) - b.row(j)).cwiseProduct(inverse_scale).norm() < 0.3;
  };
  std::vector<Polyline> lines;
  std::vector<double*> targets;
  for (Index i = 0; i < a.rows(); ++i) {
    Watchdog::check();
    for (Index j = 0; j < b.rows(); ++j) {
      if (!needs_line(i, j)) continue;
      lines.push_back({.nodes = straight_line(a.row(i), b.row(j), 3)});
      targets.push_back(&lengths(i, j));
    }
    if (lines.size() < 1024 && i + 1 < a.rows()) continue;
    measure_all(context.metric(), lines);
    // One long chord among short ones may hide a wall.
    std::vector<Polyline*> uneven;
    for (Polyline& line : lines) {
      if (line.energies.maxCoeff() > 16 * line.energies.minCoeff())
        *uneven.emplace_back(&line) = {.nodes = fill_up(line.nodes, 25)};
    }
    context.metric().measure(uneven);
    for (size_t k = 0; k < lines.size(); ++k) {
      const double length = chord_sum(lines[k]);
      if (std::isfinite(length)) *targets[k] = context.has_grid() || length < 1.5 * *targets[k] ? length : *targets[k];
    }
    lines.clear();
    targets.clear();
  }
  return lengths;
}

}  // namespace geodesica

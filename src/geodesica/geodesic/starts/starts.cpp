#include "geodesica/geodesic/starts/starts.h"

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/geodesic/graph/data_routes.h"

namespace geodesica {
namespace {

/// A line in one dimension cannot move, so all its passes go to the search for thin walls.
constexpr Index line_segments = 32;
/// The check then halves 1/512 of the line, where a fold needs over five times the mean speed to hide 1%.
constexpr int end_halvings = 4;
/// Of a user's curve. The refinement adds those that the tolerance needs.
constexpr Index most_initial_segments = 256;

/// Adds an arch that is `height` in the middle, and 0 at the ends.
Matrix arched(Matrix nodes, const RowVector& height) {
  const auto last = static_cast<double>(nodes.rows() - 1);
  for (Index i = 1; i + 1 < nodes.rows(); ++i) {
    const double t = static_cast<double>(i) / last;
    nodes.row(i) += 4 * t * (1 - t) * height;
  }
  return nodes;
}

}  // namespace

Vector scaled_extents(const Matrix& nodes, const RowVector& scale) {
  return (differences(nodes) * scale.cwiseInverse().asDiagonal()).rowwise().norm();
}

PathStart straight_start(ConstRowView a, ConstRowView b, const MeanMetric& mean, const Tuning& tuning) {
  const RowVector nudge = tuning.nudge_share * mean.form.norms(b - a)[0] * mean.sideways;
  return {arched(straight_line(a, b, tuning.first_segments), nudge), PathDetails::Route::straight};
}

// The pieces at the ends have no neighbour on one side to show a fold within them, so they get shorter and shorter.
PathStart line_start(double a, double b, std::span<const double> marks) {
  std::vector<double> places(std::ranges::upper_bound(marks, a), std::ranges::lower_bound(marks, b));
  const double step = (b - a) / line_segments;
  for (Index i = 1; i < line_segments; ++i) places.push_back(a + static_cast<double>(i) * step);
  for (int k = 1; k <= end_halvings; ++k)
    places.insert(places.end(), {a + std::ldexp(step, -k), b - std::ldexp(step, -k)});
  places.insert(places.end(), {a, b});
  std::ranges::sort(places);
  places.erase(std::ranges::unique(places).begin(), places.end());
  return {Eigen::Map<Matrix>(places.data(), std::ssize(places), 1), PathDetails::Route::straight};
}

PathStart earlier_start(const Matrix& nodes, ConstRowView a, ConstRowView b, const RowVector& scale) {
  Matrix moved = nodes.rows() > 2 ? nodes : fill_up(nodes, 3);
  const Vector extents = scaled_extents(moved, scale);
  const RowVector first_shift = a - moved.topRows(1);
  const RowVector last_shift = b - moved.bottomRows(1);
  const double total = extents.sum();
  double along = 0;
  for (Index i = 1; i < extents.size(); ++i) {
    along += total > 0 ? extents[i - 1] / total : 1 / static_cast<double>(extents.size());
    moved.row(i) += (1 - along) * first_shift + along * last_shift;
  }
  moved.topRows(1) = a;
  moved.bottomRows(1) = b;
  return {moved, PathDetails::Route::initial, true};
}

Matrix without_straight_nodes(const Matrix& curve, const RowVector& scale) {
  const Matrix steps = differences(curve) * scale.cwiseInverse().asDiagonal();
  std::vector<Index> kept{0};
  for (Index i = 1; i < steps.rows(); ++i) {
    const RowVector before = (curve.row(i) - curve.row(kept.back())).cwiseQuotient(scale);
    // 10⁻⁴ is a turn that the rounding of float32 can make.
    if (!before.isZero(0) && !steps.row(i).isZero(0) && (before.normalized() - steps.row(i).normalized()).norm() > 1e-4)
      kept.push_back(i);
  }
  kept = thin_out(kept, most_initial_segments);
  kept.push_back(steps.rows());
  return curve(kept, Eigen::all);
}

// Its steps are equal in a blend of length and of extent, so that neither walls nor plains get all nodes.
std::vector<PathStart> code_starts(const SolverContext& context, const Roadmap& roadmap, ConstRowView a,
                                   ConstRowView b) {
  std::vector<PathStart> starts;
  const auto fewest = context.tuning().other_segments;
  for (const auto& [nodes, lengths] : roadmap.routes(a, b, 1, 0)) {
    const Vector extents = scaled_extents(nodes, context.scale());
    const Vector blend = lengths / lengths.sum() + 2 * extents / extents.sum();
    starts.push_back(
        {equal_steps(nodes, blend, std::clamp(lengths.size(), fewest, 4 * fewest)), PathDetails::Route::codes});
  }
  return starts;
}

std::vector<PathStart> data_starts(const SolverContext& context, ConstRowView a, ConstRowView b) {
  const DataRoutes* const routes = context.data_routes();
  const DataRoutes::Chain chain = routes != nullptr ? routes->chains(a, b)[0] : DataRoutes::Chain();
  if (chain.codes.empty()) return {};
  Matrix nodes = routes->centered(chain).nodes;
  if (context.is_blocked(nodes)) nodes = without_straight_nodes(chain.nodes, context.scale());
  return {
      {fill_up(nodes, std::max(nodes.rows(), context.tuning().other_segments + 1)), PathDetails::Route::codes, true}};
}

std::vector<PathStart> arch_starts(const SolverContext& context, const Matrix& found) {
  const Tuning& tuning = context.tuning();
  const auto segments = tuning.other_segments;
  const Matrix line = straight_line(found.topRows(1), found.bottomRows(1), segments);
  const Matrix bent = equal_steps(found, scaled_extents(found, context.scale()), segments);
  std::vector<PathStart> starts{{line - (bent - line), PathDetails::Route::arch}};
  const CodeRegion* const region = context.region();
  for (Index k = 0; region != nullptr && k < std::min(tuning.arch_codes, region->sample.rows()); ++k) {
    for (const double height : {tuning.arch_share, -tuning.arch_share})
      starts.push_back({arched(line, height * (region->sample.row(k) - region->mean)), PathDetails::Route::arch});
  }
  return starts;
}

}  // namespace geodesica

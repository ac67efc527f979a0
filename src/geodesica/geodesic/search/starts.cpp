#include "geodesica/geodesic/search/starts.h"

#include <algorithm>

namespace geodesica {
namespace {

/// The fewest segments that can bend in an S.
constexpr Index first_segments = 4;
/// Of the line's extent. That lengthens it by 0.1%, a tenth of the default tolerance.
constexpr double nudge_share = 0.02;
/// An arch's height, as a share of a code's offset from their mean. Higher ones leave the codes.
constexpr double arch_share = 0.7;
constexpr Index arch_codes = 3;

/// Steps that are equal in a blend of length and of extent, so that neither walls nor plains get all nodes.
Matrix even_nodes(const Route& route, const RowVector& scale, Index segments) {
  const Vector extents = (differences(route.nodes) * scale.cwiseInverse().asDiagonal()).rowwise().norm();
  return equal_steps(route.nodes, route.lengths / route.lengths.sum() + 2 * extents / extents.sum(), segments);
}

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

PathStart straight_start(const Route& straight, const MeanMetric& mean) {
  const Matrix ends = straight.nodes({Index{0}, straight.nodes.rows() - 1}, Eigen::all);
  // A line in one dimension cannot move, so all its rows go to the search for thin walls.
  if (ends.cols() == 1) return {fill_up(ends, 33), straight.lengths.sum()};
  const Matrix nodes = even_nodes(straight, RowVector::Ones(ends.cols()), first_segments);
  return {arched(nodes, nudge_share * mean.form.norms(differences(ends))[0] * mean.sideways), straight.lengths.sum()};
}

Task<std::vector<PathStart>> other_starts(Probe& probe, const SolverContext& context, const Geodesic& found,
                                          const MeanMetric& mean) {
  const RowVector a = found.nodes.topRows(1);
  const RowVector b = found.nodes.bottomRows(1);
  const Matrix line = straight_line(a, b, first_segments);
  const Matrix bent = equal_steps(found.nodes, mean.form.norms(differences(found.nodes)), first_segments);
  std::vector<PathStart> starts{{line - (bent - line), found.length()}};
  const Roadmap* map = nullptr;
  const std::function<void()> fetch = [&] { map = context.roadmap(); };
  co_await probe.call(fetch);
  if (map == nullptr) co_return starts;
  for (const Route& route : map->routes(a, b, 1, 0)) {
    const Index segments = std::clamp(route.lengths.size(), first_segments, 4 * first_segments);
    starts.push_back({even_nodes(route, context.scale(), segments), route.lengths.sum()});
  }
  const CodeRegion& region = *context.region();
  for (Index k = 0; k < std::min(arch_codes, region.sample.rows()); ++k) {
    for (const double height : {arch_share, -arch_share})
      starts.push_back({arched(line, height * (region.sample.row(k) - region.mean)), found.length()});
  }
  co_return starts;
}

}  // namespace geodesica

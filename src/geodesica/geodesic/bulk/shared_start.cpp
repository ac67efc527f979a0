#include "geodesica/geodesic/bulk/shared_start.h"

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/geodesic/batch.h"

namespace geodesica {
namespace {

/// The whole search costs five to ten guided paths, so the guides take about a third of the time.
constexpr Index pairs_a_guide = 16;
constexpr Index fewest_guides = 256;
/// Where two valleys are about as long, near guides lie in both, so one is not enough.
constexpr Index guides_tried = 3;

/// For each of the pairs `rest`, the paths of the `leaders` that end nearest; or none, unless they all end near.
std::vector<std::vector<Matrix>> nearest_guides(const SolverContext& context, ConstMatrixView to,
                                                const std::vector<Index>& leaders, const std::vector<Index>& rest,
                                                const std::vector<Geodesic>& paths) {
  const Matrix flat = context.flattening(to).whiten(to.rowwise() - to.row(0));
  const IndexMatrix near = fitting::nearest(flat(rest, Eigen::all), flat(leaders, Eigen::all), guides_tried).indices;
  std::vector<Link> links;
  for (Index k = 0; k < near.size(); ++k) links.push_back({rest[k / guides_tried], leaders[near.data()[k]]});
  const Vector drifts = context.metric().link_energies(to, links).cwiseSqrt();
  std::vector<std::vector<Matrix>> guides(rest.size());
  for (Index k = 0; k < near.size(); ++k) {
    const Geodesic& guide = paths[links[k].to];
    if (can_follow(guide) && drifts[k] < max_drift * guide.length())
      guides[k / guides_tried].push_back(relaxed_nodes(guide));
  }
  for (std::vector<Matrix>& some : guides) some.resize(std::ssize(some) == guides_tried ? guides_tried : 0);
  return guides;
}

}  // namespace

std::vector<Geodesic> guided_paths(const SolverCall& call, ConstMatrixView from, ConstMatrixView to) {
  const Index count = from.rows();
  // A grid is a better guide. Under steering, a short chord does not show that two ends are near each other.
  if (count < pairs_a_guide * fewest_guides || call.options.start == Start::straight || call.context.dim() <= 3 ||
      !call.context.metric().chords_are_bounds() || !(from.rowwise() - from.row(0)).isZero(0)) {
    return shortest_paths(call, from, to);
  }
  Watchdog watchdog(HUGE_VAL, call.options.progress);
  std::vector<Geodesic> paths(count);
  Index done = 0;
  SolverOptions options = call.options;
  options.progress = [&](Index more, Index /*total*/) { watchdog.report(done + more, count); };
  const auto solve = [&](const std::vector<Index>& pairs, std::span<const std::vector<Matrix>> earlier) {
    const SolverCall part{call.context, options, call.pairs};
    for (Index k = 0; Geodesic & path : shortest_paths(part, from(pairs, Eigen::all), to(pairs, Eigen::all), earlier))
      paths[pairs[k++]] = std::move(path);
    done += std::ssize(pairs);
  };
  std::vector<Index> rest = index_range(0, count);
  const std::vector<Index> leaders = thin_out(rest, count / pairs_a_guide);
  std::erase_if(rest, [&](Index i) { return std::ranges::binary_search(leaders, i); });
  solve(leaders, {});
  std::vector<std::vector<Matrix>> guides;
  in_time([&] { guides = nearest_guides(call.context, to, leaders, rest, paths); });
  solve(rest, guides);
  return paths;
}

}  // namespace geodesica

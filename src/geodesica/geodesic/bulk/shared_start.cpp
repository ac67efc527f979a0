#include "geodesica/geodesic/bulk/shared_start.h"

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/geodesic/bulk/neighbors.h"
#include "geodesica/geodesic/local/descent.h"
#include "geodesica/geodesic/search/batch.h"

namespace geodesica {
namespace {

/// The whole search costs five to ten guided paths, so the guides take about a third of the time.
constexpr Index pairs_a_guide = 16;
constexpr Index fewest_guides = 256;
/// Where two valleys are about as long, near guides lie in both. On simulated cells, one guide leaves 1.2% of the paths
/// over 1% longer than the whole search's; three leave 0.3%, and six 0.2%.
constexpr Index guides_tried = 3;

/// A path from its own end to the shared start.
struct Guide {
  Geodesic path;
  double shortfall = 0;  ///< Of its chords, against its length.
};

/// From `end` to the shared start, in the valley of the guide that gives the shortest line. It has no nodes if the pair
/// needs the whole search.
Task<Geodesic> guided_path(Probe& probe, const Job& job, RowVector end, std::vector<const Guide*> guides) {
  if (std::ssize(guides) < guides_tried) co_return {};
  std::vector<Polyline> lines;
  for (const Guide* guide : guides) lines.push_back({.nodes = moved_to(end, guide->path)});
  co_await probe.measure(lines);
  Vector lengths(lines.size());
  for (Index k = 0; k < lengths.size(); ++k) lengths[k] = chord_sum(lines[k]) + guides[k]->shortfall;
  if (!lengths.allFinite()) co_return {};
  Index best = 0;
  const double length = lengths.minCoeff(&best);
  SolverContext::Aids aids = co_await job.context.aids(probe, lines[best].nodes);
  Descent descent(std::move(lines[best]), length, std::move(aids), Descent::Origin::near);
  Geodesic path = co_await descent.finish(probe, job.options.tolerance, row_budget(job.options.tolerance));
  co_return path.status == Status::converged ? path : Geodesic();
}

std::vector<Guide> guides_of(const Metric& metric, const std::vector<Geodesic>& paths,
                             const std::vector<Index>& leaders) {
  std::vector<Guide> guides;
  std::vector<Polyline> lines;
  for (const Index i : leaders) {
    guides.push_back({paths[i]});
    guides.back().path.reverse();
    lines.push_back({.nodes = guides.back().path.nodes});
  }
  measure_all(metric, lines);
  for (size_t k = 0; k < guides.size(); ++k) guides[k].shortfall = guides[k].path.length() - chord_sum(lines[k]);
  return guides;
}

/// Solves those of the pairs `rest` that have a guide nearby.
void follow_guides(const Job& job, ConstMatrixView to, const std::vector<Index>& leaders,
                   const std::vector<Index>& rest, const Progress& progress, std::vector<Geodesic>& paths) {
  const Metric& metric = job.context.metric();
  const std::vector<Guide> guides = guides_of(metric, paths, leaders);
  const Matrix flat = flattening(job.context, to).whiten(to.rowwise() - to.row(0));
  const IndexMatrix near = fitting::nearest(flat(rest, Eigen::all), flat(leaders, Eigen::all), guides_tried).indices;
  std::vector<Link> links;
  for (Index k = 0; k < near.size(); ++k)
    links.push_back({rest[k / guides_tried], leaders[near(k / guides_tried, k % guides_tried)]});
  const Vector drifts = metric.link_energies(to, links).cwiseSqrt();

  std::vector<Geodesic> solved(rest.size());
  Lockstep(metric, progress).solve(solved, [&](Probe& probe, Index k) {
    std::vector<const Guide*> chosen;
    for (Index j = 0; j < guides_tried; ++j) {
      const Guide& guide = guides[near(k, j)];
      if (can_follow(guide.path) && drifts[k * guides_tried + j] < max_drift * guide.path.length())
        chosen.push_back(&guide);
    }
    return guided_path(probe, job, to.row(rest[k]), std::move(chosen));
  });
  for (size_t k = 0; k < rest.size(); ++k) (paths[rest[k]] = std::move(solved[k])).reverse();
}

}  // namespace

bool can_follow(const Geodesic& path) { return path.status == Status::converged && path.error.quadrature > 0; }

Matrix moved_to(const RowVector& start, const Geodesic& path) {
  Matrix nodes = path.nodes;
  const RowVector shift = start - nodes.row(0);
  const Index segments = path.steps.size();
  for (Index i = 1; i < segments; ++i) nodes.row(i) += path.steps.tail(segments - i).sum() / path.length() * shift;
  nodes.row(0) = start;
  return nodes;
}

std::vector<Geodesic> guided_paths(const Job& job, ConstMatrixView from, ConstMatrixView to) {
  const Index count = from.rows();
  // A grid is a better guide. Under steering, a short chord does not show that two ends are near each other.
  if (count < pairs_a_guide * fewest_guides || job.options.start == Start::straight || job.context.dim() <= 3 ||
      !job.context.metric().chords_are_bounds() || !(from.rowwise() - from.row(0)).isZero(0)) {
    return shortest_paths(job, from, to);
  }
  Watchdog watchdog(HUGE_VAL, job.options.progress);
  std::vector<Geodesic> paths(count);
  std::vector<Index> rest = index_range(0, count);
  // Followers that turn out to need the whole search must not take the count back.
  Index shown = 0;
  const Progress progress = [&](Index done, Index) {
    watchdog.report(shown = std::max(shown, count - std::ssize(rest) + done), count);
  };
  const auto drop_solved = [&] { std::erase_if(rest, [&](Index i) { return paths[i].nodes.size() > 0; }); };
  const auto search = [&](const std::vector<Index>& pairs) {
    SolverOptions options = job.options;
    options.progress = progress;
    for (Index k = 0;
         Geodesic & path : shortest_paths({job.context, options}, from(pairs, Eigen::all), to(pairs, Eigen::all)))
      paths[pairs[k++]] = std::move(path);
  };
  const std::vector<Index> leaders = thin_out(rest, count / pairs_a_guide);
  search(leaders);
  drop_solved();
  in_time([&] { follow_guides(job, to, leaders, rest, progress, paths); });
  drop_solved();
  if (!rest.empty()) search(rest);
  return paths;
}

}  // namespace geodesica

#include "geodesica/geodesic/bulk/neighbors.h"

#include <optional>
#include <ranges>
#include <unordered_set>

#include "geodesica/core/watchdog.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/geodesic/bulk/ranking.h"

namespace geodesica {
namespace {

/// The pairs that go to the metric or to the solver together.
constexpr size_t block_lines = 8192;
constexpr size_t block_paths = 65536;

/// A path takes about as long as this many lines.
constexpr Index path_work = 16;

/// Progress, in points and lines that were measured. The total is a guess, which grows if it must.
class Tally {
 public:
  Tally(const Progress& progress, Index expected) : watchdog_(HUGE_VAL, progress), total_(expected) { add(0); }

  void expect(Index more) { total_ = std::max(total_, done_ + more + 1); }
  void add(Index more) {
    expect(more);
    watchdog_.report(done_ += more, total_);
  }
  /// For a call that does so much work, whatever it counts in.
  [[nodiscard]] Progress part(Index work) {
    return [this, work](Index done, Index total) { watchdog_.report(done_ + work * done / total, total_); };
  }
  void finish() { watchdog_.report(total_, total_); }

 private:
  Watchdog watchdog_;
  Index done_ = 0;
  Index total_;
};

/// Measures lines and then solves paths, until no candidate that is left is likely to be nearer.
void solve_nearest(const SolverCall& call, ConstMatrixView points, std::span<const Index> order, Ranking& ranking,
                   Outcomes& outcomes, Tally& tally) {
  const auto gather = [&](const auto& others) {
    std::vector<Link> links;
    std::unordered_set<Index> listed;
    for (const Index i : order) {
      for (const Index j : (ranking.*others)(i)) {
        if (!outcomes.of(i, j).solved() && listed.insert(outcomes.key(i, j)).second) links.push_back({i, j});
      }
    }
    return links;
  };
  const auto measure = [&](std::span<const Link> links, size_t block, Index work, Start start, const auto& distances) {
    for (size_t first = 0; first < links.size(); first += block) {
      const std::span some = links.subspan(first, std::min(block, links.size() - first));
      const SolverOptions options{
          .tolerance = call.options.tolerance, .start = start, .progress = tally.part(work * std::ssize(some))};
      const auto run = [&] {
        for (Index k = 0;
             const NearDistance& found : distances({call.context, options, std::ssize(links)}, points, some))
          outcomes.set(some[k++], found);
      };
      if (in_time(run)) tally.add(work * std::ssize(some));
    }
  };
  for (ranking.update(outcomes); !Watchdog::expired(); ranking.update(outcomes)) {
    if (const std::vector<Link> lines = gather(&Ranking::unmeasured); !lines.empty()) {
      measure(lines, block_lines, 1, call.options.start, line_distances);
      continue;
    }
    std::vector<Link> pairs = gather(&Ranking::nearest);
    if (pairs.empty() && !ranking.drop_estimates(outcomes)) break;
    tally.expect(path_work * std::ssize(pairs));
    // Routes on a grid gain nothing for a gentle pair. Without a grid, the search starts straight anyway.
    const auto rest = std::ranges::stable_partition(pairs, [&](const Link& link) {
      return call.options.start == Start::automatic && call.context.has_grid() &&
             outcomes.of(link.from, link.to).is_gentle;
    });
    measure({pairs.begin(), rest.begin()}, block_paths, path_work, Start::straight, path_distances);
    measure(rest, block_paths, path_work, call.options.start, path_distances);
  }
  if (!Watchdog::expired()) tally.finish();
}

}  // namespace

NeighborGraph find_neighbors(const SolverCall& call, ConstMatrixView points, Index count) {
  Outcomes outcomes(points.rows());
  Tally tally(call.options.progress, points.rows() * (3 + count));
  std::vector<Index> order;
  std::optional<Ranking> ranking;
  const auto propose = [&] {
    const Matrix flat = call.context.flattening(points).whiten(points.rowwise() - points.row(0));
    order = fitting::spatial_order(flat, 64);
    ranking.emplace(call.context, points, count,
                    nearest_by_chords(call.context.metric(), points, flat, count, 3 * count + 10,
                                      [&](Index more) { tally.add(more); }));
  };
  if (in_time(propose)) solve_nearest(call, points, order, *ranking, outcomes, tally);
  NeighborGraph graph{IndexMatrix(points.rows(), count), Matrix(points.rows(), count), Matrix(points.rows(), count)};
  for (Index i = 0; i < points.rows(); ++i) {
    std::vector<std::pair<Index, NearDistance>> nearest(count, {-1, {}});
    for (Index k = 0; ranking && k < count; ++k)
      nearest[k] = {ranking->nearest(i)[k], outcomes.of(i, ranking->nearest(i)[k])};
    const bool whole = std::ranges::all_of(nearest | std::views::values, &NearDistance::solved);
    if (whole)
      std::ranges::stable_sort(nearest, {},
                               [](const auto& entry) { return NearestList::Entry{entry.second.bare}.rank(); });
    for (Index k = 0; const auto& [other, outcome] : nearest) {
      std::tie(graph.indices(i, k), graph.distances(i, k), graph.errors(i, k)) =
          std::tuple(other, outcome.bare, outcome.error);
      graph.status.push_back(whole ? outcome.status : Status::time_limit);
      ++k;
    }
  }
  return graph;
}

}  // namespace geodesica

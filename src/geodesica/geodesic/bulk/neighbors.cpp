#include "geodesica/geodesic/bulk/neighbors.h"

#include <atomic>
#include <numeric>
#include <ranges>
#include <unordered_map>

#include "geodesica/core/nearest_list.h"
#include "geodesica/core/points.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/geodesic/bulk/near_distances.h"

namespace geodesica {
namespace {

/// Points whose links go to the metric together.
constexpr Index block_points = 8192;
/// Rounds of candidates end once one has replaced no more than this share of the neighbours: the 2% that a recall of
/// 0.98 leaves. Each round replaces fewer than the one before.
constexpr double settled_share = 0.02;
/// The neighbours of a point whose own neighbours become its candidates. On bench/bulk.py's counts, more find no more.
constexpr size_t joined = 16;

/// For each point, its candidates from the nearest on: by their distances where those are known, and else by their
/// chords.
using Candidate = NearestList::Entry;
using Lists = std::vector<std::vector<Candidate>>;

/// The pairs that have been tried.
class Outcomes {
 public:
  explicit Outcomes(Index points) : points_(points) {}

  /// False if the pair is there already.
  bool add(Index i, Index j) { return known_.try_emplace(key(i, j)).second; }
  void set(const Link& link, const NearDistance& outcome) { known_.at(key(link.from, link.to)) = outcome; }
  [[nodiscard]] NearDistance of(Index i, Index j) const {
    const auto found = known_.find(key(i, j));
    return found != known_.end() ? found->second : NearDistance{};
  }

 private:
  [[nodiscard]] Index key(Index i, Index j) const { return std::min(i, j) * points_ + std::max(i, j); }

  Index points_;
  std::unordered_map<Index, NearDistance> known_;
};

/// Measures the chords to what `propose(point)` names, and keeps the `kept` shortest in each list. Points that are near
/// each other in `order` share many candidates.
void add_candidates(const Metric& metric, ConstMatrixView points, std::span<const Index> order, Lists& lists,
                    Index kept, const std::function<std::vector<Index>(Index)>& propose) {
  for (Index first = 0; first < points.rows(); first += block_points) {
    const std::span block = order.subspan(first, std::min(block_points, points.rows() - first));
    std::vector<std::vector<Index>> proposed(block.size());
    parallel_for(std::ssize(block), [&](Index k) {
      std::vector<Index>& others = proposed[k] = propose(block[k]);
      std::ranges::sort(others);
      others.erase(std::ranges::unique(others).begin(), others.end());
      std::erase_if(others, [&, i = block[k]](Index j) {
        return j == i || std::ranges::count(lists[i], j, &Candidate::index) > 0;
      });
    });
    // The links to one candidate follow each other, so that only the block's own decoded points wait in memory.
    std::vector<Index> places(points.rows() + 1);
    for (const Index j : proposed | std::views::join) ++places[j + 1];
    std::partial_sum(places.begin(), places.end(), places.begin());
    std::vector<Link> links(places.back());
    for (size_t k = 0; k < block.size(); ++k) {
      for (const Index j : proposed[k]) links[places[j]++] = {block[k], j};
    }
    const Vector energies = metric.link_energies(points, links);
    for (Index k = 0; const Link& link : links) lists[link.from].push_back({std::sqrt(energies[k++]), link.to});
    parallel_for(std::ssize(block), [&](Index k) {
      std::vector<Candidate>& list = lists[block[k]];
      std::ranges::sort(list, {}, &Candidate::rank);
      list = std::vector(list.begin(), list.begin() + std::min(kept, std::ssize(list)));
    });
  }
}

/// One round of nearest-neighbour descent (Dong, Charikar and Li, 2011). Gives the share of the first `count` entries
/// of the lists that it has replaced.
double add_neighbors_of_neighbors(const Metric& metric, ConstMatrixView points, std::span<const Index> order,
                                  Lists& lists, Index count, Index kept) {
  std::vector<std::vector<Index>> nearest(points.rows());
  std::vector<std::vector<Index>> around(points.rows());
  std::vector<std::vector<Index>> before(points.rows());
  for (Index i = 0; i < points.rows(); ++i) {
    for (const Candidate& other : lists[i] | std::views::take(count)) before[i].push_back(other.index);
    for (const Candidate& other : lists[i] | std::views::take(joined)) {
      nearest[i].push_back(other.index);
      around[i].push_back(other.index);
      if (around[other.index].size() < 2 * joined) around[other.index].push_back(i);
    }
  }
  add_candidates(metric, points, order, lists, kept, [&](Index i) {
    std::vector<Index> others = around[i];
    for (const Index j : around[i]) others.insert(others.end(), nearest[j].begin(), nearest[j].end());
    return others;
  });
  double replaced = 0;
  for (Index i = 0; i < points.rows(); ++i) {
    for (const Candidate& other : lists[i] | std::views::take(count))
      replaced += std::ranges::count(before[i], other.index) == 0 ? 1 : 0;
  }
  return replaced / static_cast<double>(points.rows() * count);
}

/// Gives an order of the points in which neighbours are near each other.
std::vector<Index> rank_by_chords(const SolverContext& context, ConstMatrixView points, Index count, Lists& lists) {
  const Metric& metric = context.metric();
  const Index kept = 3 * count + 10;
  const Matrix flat = flattening(context, points).whiten(points.rowwise() - points.row(0));
  std::vector<Index> order = fitting::spatial_order(flat, 64);
  IndexMatrix near = fitting::nearest(flat, flat, kept + 1).indices;
  add_candidates(metric, points, order, lists, kept,
                 [&](Index i) { return std::vector<Index>(near.row(i).begin(), near.row(i).end()); });
  near.resize(0, 0);
  while (add_neighbors_of_neighbors(metric, points, order, lists, count, kept) > settled_share) {
  }
  return order;
}

/// Solves the first `count` of each list, until no candidate that is left could be nearer.
void solve_nearest(const Job& job, ConstMatrixView points, std::span<const Index> order, Index count, Lists& lists,
                   Outcomes& outcomes) {
  Watchdog watchdog(HUGE_VAL, job.options.progress);
  const SolverOptions quiet{.tolerance = job.options.tolerance, .start = job.options.start};
  for (Index done = 0;;) {
    std::vector<Link> links;
    for (const Index i : order) {
      for (const Candidate& other : std::span(lists[i]).first(count)) {
        if (outcomes.add(i, other.index)) links.push_back({i, other.index});
      }
    }
    if (Watchdog::expired()) return;
    for (size_t first = 0; first < links.size() && !Watchdog::expired(); first += 8 * block_points) {
      watchdog.report(done + static_cast<Index>(first), done + std::ssize(links));
      const auto some = std::span(links).subspan(first, std::min<size_t>(8 * block_points, links.size() - first));
      for (Index k = 0; const NearDistance& found : near_distances({job.context, quiet}, points, some))
        outcomes.set(some[k++], found);
    }
    done += std::ssize(links);
    watchdog.report(done, done);
    const Watchdog::Scope unwatched;
    std::atomic<bool> changed = false;
    parallel_for(points.rows(), [&](Index i) {
      for (Candidate& other : std::span(lists[i]).first(count)) {
        const NearDistance outcome = outcomes.of(i, other.index);
        // NaN differs from itself, and ranks as infinity.
        if (!outcome.solved() || Candidate{outcome.tethered, other.index}.rank() == other.rank()) continue;
        other.distance = outcome.tethered;
        changed = true;
      }
      std::ranges::sort(lists[i], {}, &Candidate::rank);
    });
    if (!changed) return;
  }
}

}  // namespace

ConstantMetric flattening(const SolverContext& context, ConstMatrixView points) {
  const Index count = 4 * MeanMetric::tensor_count(context.dim());
  const Matrix tensors = count > 0 ? context.metric().tensors(spread_rows(points, count)) : Matrix();
  const RowVector units = context.region() != nullptr ? context.scale() : RowVector();
  return MeanMetric::of(context.dim(), tensors, units).form;
}

Lists nearest_by_chords(const SolverContext& context, ConstMatrixView points, Index count) {
  Lists lists(points.rows());
  rank_by_chords(context, points, count, lists);
  for (std::vector<Candidate>& list : lists) list.resize(std::min(count, std::ssize(list)));
  return lists;
}

NeighborGraph find_neighbors(const Job& job, ConstMatrixView points, Index count) {
  Lists lists(points.rows());
  Outcomes outcomes(points.rows());
  std::vector<Index> order;
  if (in_time([&] { order = rank_by_chords(job.context, points, count, lists); }))
    solve_nearest(job, points, order, count, lists, outcomes);
  NeighborGraph graph{IndexMatrix(points.rows(), count), Matrix(points.rows(), count), Matrix(points.rows(), count)};
  for (Index i = 0; i < points.rows(); ++i) {
    // A point that the time limit left without candidates names the points after it, with no distance.
    for (Index k = std::ssize(lists[i]); k < count; ++k) lists[i].push_back({0, (i + 1 + k) % points.rows()});
    std::vector<std::pair<Index, NearDistance>> nearest;
    for (const Candidate& other : std::span(lists[i]).first(count))
      nearest.emplace_back(other.index, outcomes.of(i, other.index));
    const bool whole = std::ranges::all_of(nearest | std::views::values, &NearDistance::solved);
    if (whole)
      std::ranges::stable_sort(nearest, {}, [](const auto& entry) { return Candidate{entry.second.bare}.rank(); });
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

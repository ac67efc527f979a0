#include "geodesica/geodesic/bulk/neighbors.h"

#include <optional>
#include <ranges>
#include <unordered_map>

#include "geodesica/core/nearest_list.h"
#include "geodesica/core/points.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/geodesic/bulk/near_distances.h"
#include "geodesica/geodesic/graph/chord_neighbors.h"

namespace geodesica {
namespace {

/// The pairs that go to the solver together.
constexpr size_t block_pairs = 65536;

using Candidate = NearestList::Entry;
using Lists = NeighborLists;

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

/// Under steering a path can go around what its chord weighs, so it may be the shorter. A candidate is taken to gain
/// up to this factor more than any that has been solved for the same point, on its steered or on its plain chord.
constexpr double unseen_gain = 1.15;

/// The candidates of all points. Each ranks by its distance once that is known, and before by a lower bound on it.
class Ranking {
 public:
  Ranking(const SolverContext& context, ConstMatrixView points, Index count, Lists chords)
      : metric_(context.metric()),
        plain_(metric_.chords_are_bounds() ? metric_ : context.outputs().metric()),
        points_(points),
        count_(count),
        chords_(std::move(chords)),
        nearest_(points.rows()),
        settled_(points.rows()),
        plain_chords_(points.rows()) {
    measure_plainly(0, points.rows());
  }

  [[nodiscard]] const std::vector<Index>& nearest(Index i) const { return nearest_[i]; }

  void update(const Outcomes& outcomes) {
    std::vector<char> exhausted(points_.rows());
    {
      const Watchdog::Scope unwatched;
      parallel_for(points_.rows(), [&](Index i) {
        const auto is_open = [&](Index j) { return !outcomes.of(i, j).solved(); };
        if (settled_[i] != 0) return;
        exhausted[i] = rank(i, outcomes) ? 0 : 1;
        settled_[i] = exhausted[i] == 0 && std::ranges::none_of(nearest_[i], is_open) ? 1 : 0;
      });
    }
    for (Index i = 0; i < points_.rows() && !Watchdog::expired(); ++i) {
      while (exhausted[i] != 0 && in_time([&] { widen(i); })) exhausted[i] = rank(i, outcomes) ? 0 : 1;
    }
  }

 private:
  void measure_plainly(Index first, Index end) {
    if (metric_.chords_are_bounds()) return;
    std::vector<Link> links;
    for (Index i = first; i < end; ++i) {
      for (const Candidate& other : chords_[i]) links.push_back({i, other.index});
    }
    const Vector chords = plain_.link_energies(points_, links).cwiseSqrt();
    for (Index i = first, taken = 0; i < end; taken += std::ssize(chords_[i++]))
      plain_chords_[i] = chords.segment(taken, std::ssize(chords_[i]));
  }

  /// False if a point that is not in the list could be among the nearest.
  bool rank(Index i, const Outcomes& outcomes) {
    const bool bounds = metric_.chords_are_bounds();
    std::vector<Candidate> list = chords_[i];
    std::vector<bool> solved(list.size());
    double share = 1;
    double stretch = HUGE_VAL;
    for (size_t k = 0; k < list.size(); ++k) {
      const NearDistance outcome = outcomes.of(i, list[k].index);
      if (!outcome.solved()) continue;
      solved[k] = true;
      if (outcome.tethered < share * list[k].distance) share = outcome.tethered / list[k].distance;
      if (!bounds) stretch = std::fmin(stretch, outcome.tethered / plain_chords_[i][static_cast<Index>(k)]);
      list[k].distance = outcome.tethered;
    }
    share = bounds ? 1 : share / unseen_gain;
    for (Index k = 0; !bounds && k < std::ssize(list); ++k) {
      if (!solved[k])
        list[k].distance = std::fmin(share * list[k].distance, stretch / unseen_gain * plain_chords_[i][k]);
    }
    std::ranges::partial_sort(list, list.begin() + count_, {}, &Candidate::rank);
    nearest_[i].clear();
    for (const Candidate& other : std::span(list).first(count_)) nearest_[i].push_back(other.index);
    // While the last candidate is unsolved, it stands for all that the list lacks.
    return std::ssize(list) + 1 >= points_.rows() || !solved.back() ||
           !(share * chords_[i].back().distance < list[count_ - 1].distance);
  }

  /// Doubles a point's list, from its chords to all others.
  void widen(Index i) {
    std::vector<Link> links;
    for (Index j = 0; j < points_.rows(); ++j) {
      if (j != i) links.push_back({i, j});
    }
    const Vector energies = metric_.link_energies(points_, links);
    NearestList shortest(2 * std::ssize(chords_[i]));
    for (Index k = 0; const Link& link : links) shortest.offer(std::sqrt(energies[k++]), link.to);
    chords_[i] = shortest.sorted();
    measure_plainly(i, i + 1);
  }

  const Metric& metric_;
  const Metric& plain_;
  ConstMatrixView points_;
  Index count_;
  Lists chords_;
  std::vector<std::vector<Index>> nearest_;
  std::vector<char> settled_;  ///< Whether all of a point's nearest are solved, so that they are final.
  std::vector<Vector> plain_chords_;
};

/// Solves the nearest candidates of each point, until no candidate that is left could be nearer.
void solve_nearest(const SolverCall& call, ConstMatrixView points, std::span<const Index> order, Ranking& ranking,
                   Outcomes& outcomes) {
  Watchdog watchdog(HUGE_VAL, call.options.progress);
  const SolverOptions quiet{.tolerance = call.options.tolerance, .start = call.options.start};
  for (Index done = 0;;) {
    ranking.update(outcomes);
    std::vector<Link> links;
    for (const Index i : order) {
      for (const Index other : ranking.nearest(i)) {
        if (outcomes.add(i, other)) links.push_back({i, other});
      }
    }
    if (links.empty() || Watchdog::expired()) return;
    for (size_t first = 0; first < links.size() && !Watchdog::expired(); first += block_pairs) {
      watchdog.report(done + static_cast<Index>(first), done + std::ssize(links));
      const auto some = std::span(links).subspan(first, std::min(block_pairs, links.size() - first));
      const SolverCall part{call.context, quiet, std::ssize(links)};
      for (Index k = 0; const NearDistance& found : near_distances(part, points, some)) outcomes.set(some[k++], found);
    }
    done += std::ssize(links);
    watchdog.report(done, done);
  }
}

}  // namespace

NeighborGraph find_neighbors(const SolverCall& call, ConstMatrixView points, Index count) {
  const Metric& metric = call.context.metric();
  Outcomes outcomes(points.rows());
  std::vector<Index> order;
  std::optional<Ranking> ranking;
  const auto propose = [&] {
    const Matrix flat = call.context.flattening(points).whiten(points.rowwise() - points.row(0));
    order = fitting::spatial_order(flat, 64);
    ranking.emplace(call.context, points, count, nearest_by_chords(metric, points, flat, count, 3 * count + 10));
  };
  if (in_time(propose)) solve_nearest(call, points, order, *ranking, outcomes);
  NeighborGraph graph{IndexMatrix(points.rows(), count), Matrix(points.rows(), count), Matrix(points.rows(), count)};
  for (Index i = 0; i < points.rows(); ++i) {
    std::vector<std::pair<Index, NearDistance>> nearest(count, {-1, {}});
    for (Index k = 0; ranking && k < count; ++k)
      nearest[k] = {ranking->nearest(i)[k], outcomes.of(i, ranking->nearest(i)[k])};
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

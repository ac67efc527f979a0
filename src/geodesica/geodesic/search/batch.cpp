#include "geodesica/geodesic/search/batch.h"

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/geodesic/roadmaps/table_path.h"
#include "geodesica/geodesic/search/grid_starts.h"

namespace geodesica {
namespace {

/// A pair on the true metric costs about as much as this many cells of a table.
constexpr Index cells_a_pair = 220;
/// Tables come with a narrower estimate than chords give, so they must meet this share of the tolerance.
constexpr double table_share = 0.7;
constexpr Index chunk_pairs = 16384;
/// A point's whole tree pays once it ends this many pairs.
constexpr Index shared_ends = 8;

bool pays(Index pairs, int level) {
  return pairs * cells_a_pair >= SolverContext::table_side(level) * SolverContext::table_side(level);
}

/// The roadmap's trees for the points that many pairs share.
class SharedTrees {
 public:
  SharedTrees(const Roadmap& roadmap, ConstMatrixView from, ConstMatrixView to, std::span<const Index> pairs) {
    std::vector<Key> ends;
    for (const Index i : pairs) ends.insert(ends.end(), {key(from.row(i)), key(to.row(i))});
    std::ranges::sort(ends);
    for (Index i = 0; i + shared_ends <= std::ssize(ends) && keys_.size() < 512; ++i) {
      if (ends[i] == ends[i + shared_ends - 1] && (keys_.empty() || keys_.back() != ends[i])) keys_.push_back(ends[i]);
    }
    trees_.resize(keys_.size());
    parallel_for(std::ssize(keys_),
                 [&](Index i) { trees_[i] = roadmap.tree(RowVector{{keys_[i].first, keys_[i].second}}); });
  }

  [[nodiscard]] const Roadmap::Tree* find(ConstRowView point) const {
    const auto found = std::ranges::lower_bound(keys_, key(point));
    return found != keys_.end() && *found == key(point) ? &trees_[found - keys_.begin()] : nullptr;
  }

 private:
  using Key = std::pair<double, double>;
  static Key key(ConstRowView point) { return {point[0], point[1]}; }

  std::vector<Key> keys_;
  std::vector<Roadmap::Tree> trees_;
};

/// The shortest of the geodesics beside a pair's routes, unless the table cannot tell.
std::optional<Geodesic> best_on_table(const Job& job, int level, const std::vector<Route>& routes) {
  const MetricTable& coarse = job.context.table(level - 1);
  const MetricTable& fine = job.context.table(level);
  std::optional<Geodesic> best;
  double lower_bound = HUGE_VAL;
  double miss = 0;
  for (const Route& route : routes) {
    if (best && route.lengths.sum() > (1 + route_margin + miss) * best->length()) break;
    Geodesic path = table_path(fine, coarse, route, table_share * job.options.tolerance);
    if (path.status == Status::not_finite) return std::nullopt;
    miss = std::max(miss, std::abs(path.length() / route.lengths.sum() - 1));
    lower_bound = std::min(lower_bound, path.lower_bound() - path.error.quadrature);
    if (!best || path.length() < best->length()) best = std::move(path);
  }
  if (!best || best->status != Status::converged || lower_bound < (1 - job.options.tolerance) * best->length())
    return std::nullopt;
  best->bare_steps = job.context.bare_steps(best->nodes, best->steps);
  return best;
}

/// Solves pairs on one level, and leaves those that a finer table may yet serve.
void solve_on_tables(const Job& job, int level, ConstMatrixView from, ConstMatrixView to, std::vector<Index>& pairs,
                     std::vector<Geodesic>& paths, const std::function<void(Index)>& count_solved) {
  for (const int needed : {level - 1, level}) static_cast<void>(job.context.table(needed));
  const Roadmap& roadmap = *job.context.roadmap();
  const auto solved = [&](Index i) { return paths[i].status == Status::converged; };
  for (Index first = 0; first < std::ssize(pairs); first += chunk_pairs) {
    const auto chunk = std::span(pairs).subspan(first, std::min(chunk_pairs, std::ssize(pairs) - first));
    const SharedTrees trees(roadmap, from, to, chunk);
    parallel_for(std::ssize(chunk), [&](Index k) {
      const Index i = chunk[k];
      const bool reversed = std::ranges::lexicographical_compare(to.row(i), from.row(i));
      const auto a = (reversed ? to : from).row(i);
      const auto b = (reversed ? from : to).row(i);
      std::optional<Geodesic> best =
          best_on_table(job, level, roadmap.routes(a, b, usual_routes, usual_slack, trees.find(a), trees.find(b)));
      if (best && reversed) best->reverse();
      if (best) paths[i] = std::move(*best);
    });
    count_solved(std::ranges::count_if(chunk, solved));
  }
  std::erase_if(pairs, solved);
}

/// Once the time is up, a few of the pairs that have no line yet get the straight one, measured but not judged.
void measure_last_batch(const Metric& bare, std::vector<Geodesic>& paths) {
  constexpr double seconds = 0.05;
  std::vector<Geodesic*> waiting;
  for (Geodesic& path : paths) {
    if (path.status != Status::time_limit || std::isfinite(path.length())) continue;
    if (path.nodes.row(0) != path.nodes.row(1)) {
      waiting.push_back(&path);
    } else {
      path = {path.nodes, Vector::Zero(1), Vector::Zero(1), {}, Status::converged};
    }
  }
  if (waiting.empty() || !Watchdog::claim_last_batch()) return;
  const auto record = [](Geodesic& path, const Polyline& line) {
    const Vector steps = line.energies.cwiseSqrt();
    path = {line.nodes, steps, steps, {.relaxation = steps.sum()}, Status::time_limit};
  };
  const Watchdog::Scope past_the_limit;
  // A decoder that takes a quarter of a second for one chord gets no more than that.
  const Deadline quick(5 * seconds);
  Polyline chord{.nodes = waiting[0]->nodes};
  measure_all(bare, {&chord, 1});
  if (quick.passed()) return record(*waiting[0], chord);
  constexpr Index segments = 16;
  const Deadline deadline(seconds);
  for (size_t first = 0, count = 1; first < waiting.size() && !deadline.passed(); first += count, count *= 2) {
    std::vector<Polyline> lines;
    for (size_t i = first; i < std::min(first + count, waiting.size()); ++i)
      lines.push_back({.nodes = fill_up(waiting[i]->nodes, segments + 1)});
    measure_all(bare, lines);
    for (size_t i = 0; i < lines.size(); ++i) record(*waiting[first + i], lines[i]);
  }
}

}  // namespace

bool uses_tables(const Job& job, Index pairs) {
  return job.context.dim() == 2 && job.context.region() != nullptr && job.options.start != Start::straight &&
         job.options.tolerance >= 0.003 && pays(pairs * job.repeats, 1);
}

std::vector<Geodesic> shortest_paths(const Job& job, ConstMatrixView from, ConstMatrixView to) {
  Watchdog watchdog(HUGE_VAL, job.options.progress);
  std::vector<Geodesic> paths;
  paths.reserve(from.rows());
  for (Index i = 0; i < from.rows(); ++i)
    paths.push_back(Geodesic::undefined(straight_line(from.row(i), to.row(i), 1), Status::time_limit));
  std::vector<Index> rest = index_range(0, from.rows());
  Index done = 0;
  if (uses_tables(job, from.rows())) {
    const Box box = job.context.table_box();
    std::vector<Index> covered = rest;
    std::erase_if(
        covered, [&](Index i) { return !box.holds(from.row(i)) || !box.holds(to.row(i)) || from.row(i) == to.row(i); });
    const auto count_solved = [&](Index count) { watchdog.report(done += count, from.rows()); };
    for (int level = 1; level < SolverContext::table_levels && pays(std::ssize(covered) * job.repeats, level); ++level)
      in_time([&] { solve_on_tables(job, level, from, to, covered, paths, count_solved); });
    std::erase_if(rest, [&](Index i) { return paths[i].status == Status::converged; });
  }

  std::vector<Geodesic> solved;
  for (const Index i : rest) solved.push_back(std::move(paths[i]));
  const Progress progress = [&](Index count, Index total) {
    if (done == 0) return watchdog.report(count, total);
    watchdog.report(done + count * std::ssize(rest) / total, from.rows());
  };
  Lockstep(job.context.metric(), progress).solve(solved, [&](Probe& probe, Index k) {
    return shortest_path(probe, job, from.row(rest[k]), to.row(rest[k]), &solved[k]);
  });
  for (size_t k = 0; k < rest.size(); ++k) paths[rest[k]] = std::move(solved[k]);
  measure_last_batch(job.context.bare(), paths);
  return paths;
}

}  // namespace geodesica

#include "geodesica/geodesic/batch.h"

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/geodesic/grid/table_path.h"
#include "geodesica/geodesic/stand_in.h"

namespace geodesica {
namespace {

/// A pair on the true metric costs about as much as this many cells of a table.
constexpr Index cells_a_pair = 220;
/// Tables come with a narrower estimate than chords give, so they must meet this share of the tolerance.
constexpr double table_share = 0.7;
constexpr Index chunk_pairs = 16384;

bool pays(Index pairs, int level) {
  return pairs * cells_a_pair >= SolverContext::table_side(level) * SolverContext::table_side(level);
}

/// The shortest of the geodesics beside a pair's routes, unless the table cannot tell.
std::optional<Geodesic> best_on_table(const SolverCall& call, int level, ConstRowView a, ConstRowView b, double slack) {
  const double route_margin = call.context.tuning().route_margin;
  const double usual_slack = call.context.tuning().route_slack;
  const SharedTrees& trees = call.context.shared_trees();
  const std::vector<Route> routes =
      call.context.roadmap()->routes(a, b, call.context.tuning().routes, slack, trees.find(a), trees.find(b));
  const MetricTable& coarse = call.context.table(level - 1);
  const MetricTable& fine = call.context.table(level);
  std::optional<Geodesic> best;
  double lower_bound = HUGE_VAL;
  double miss = 0;
  for (const Route& route : routes) {
    if (best && route.lengths.sum() > (1 + route_margin + miss) * best->length()) break;
    const double tolerance = table_share * call.options.tolerance;
    Geodesic path = table_path(fine, coarse, route, tolerance, best ? (1 - tolerance) * best->length() : HUGE_VAL);
    if (path.status == Status::not_finite) return std::nullopt;
    miss = std::max(miss, std::abs(path.length() / route.lengths.sum() - 1));
    lower_bound = std::min(lower_bound, path.lower_bound() - path.error.quadrature);
    if (!best || (path.nodes.size() > 0 && path.length() < best->length())) best = std::move(path);
  }
  // Mostly the first route shows that none past the margin can matter, and the search for those is saved.
  if (best && slack < usual_slack && (1 + route_margin + miss) * best->length() > (1 + slack) * routes[0].lengths.sum())
    return best_on_table(call, level, a, b, usual_slack);
  if (!best || best->status != Status::converged || lower_bound < (1 - call.options.tolerance) * best->length())
    return std::nullopt;
  best->error.relaxation += std::max(best->length() - best->error.total() - lower_bound, 0.0);
  best->bare_steps = call.context.bare_steps(best->nodes, best->steps);
  best->details = {.route = PathDetails::Route::table, .starts = std::ssize(routes)};
  return best;
}

/// Solves pairs on one level, and leaves those that a finer table may yet serve.
void solve_on_tables(const SolverCall& call, int level, ConstMatrixView from, ConstMatrixView to,
                     std::vector<Index>& pairs, std::vector<Geodesic>& paths,
                     const std::function<void(Index)>& count_solved) {
  for (const int needed : {level - 1, level}) static_cast<void>(call.context.table(needed));
  const auto solved = [&](Index i) { return paths[i].status == Status::converged; };
  for (Index first = 0; first < std::ssize(pairs); first += chunk_pairs) {
    const auto chunk = std::span(pairs).subspan(first, std::min(chunk_pairs, std::ssize(pairs) - first));
    call.context.shared_trees().prepare(from, to, chunk);
    parallel_for(std::ssize(chunk), [&](Index k) {
      const Index i = chunk[k];
      const bool reversed = std::ranges::lexicographical_compare(to.row(i), from.row(i));
      const auto a = (reversed ? to : from).row(i);
      const auto b = (reversed ? from : to).row(i);
      std::optional<Geodesic> best = best_on_table(call, level, a, b, call.context.tuning().route_margin);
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
    path = {line.nodes,
            steps,
            steps,
            {.relaxation = steps.sum()},
            Status::time_limit,
            {PathDetails::Route::straight, PathDetails::Ending::time}};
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

bool uses_tables(const SolverCall& call) {
  return call.context.dim() == 2 && call.context.region() != nullptr && call.options.start != Start::straight &&
         !call.context.hints().has_narrow_costs && call.options.tolerance >= 0.003 && pays(call.pairs, 1);
}

std::vector<Geodesic> shortest_paths(const SolverCall& call, ConstMatrixView from, ConstMatrixView to,
                                     std::span<const std::vector<Matrix>> earlier) {
  const std::vector<std::vector<Matrix>> drafted =
      earlier.empty() ? drafted_starts(call, from, to) : decltype(drafted)();
  if (earlier.empty()) earlier = drafted;
  Watchdog watchdog(HUGE_VAL, call.options.progress);
  std::vector<Geodesic> paths;
  paths.reserve(from.rows());
  for (Index i = 0; i < from.rows(); ++i)
    paths.push_back(Geodesic::undefined(straight_line(from.row(i), to.row(i), 1), Status::time_limit));
  std::vector<Index> rest = index_range(0, from.rows());
  Index done = 0;
  if (earlier.empty() && !rest.empty() && uses_tables(call)) {
    const Box box = call.context.table_box();
    std::vector<Index> covered = rest;
    std::erase_if(
        covered, [&](Index i) { return !box.holds(from.row(i)) || !box.holds(to.row(i)) || from.row(i) == to.row(i); });
    const auto count_solved = [&](Index count) { watchdog.report(done += count, from.rows()); };
    for (int level = 1;
         level < SolverContext::table_levels && pays(std::ssize(covered) * call.pairs / from.rows(), level); ++level)
      in_time([&] { solve_on_tables(call, level, from, to, covered, paths, count_solved); });
    std::erase_if(rest, [&](Index i) { return paths[i].status == Status::converged; });
  }

  std::vector<Geodesic> solved;
  for (const Index i : rest) solved.push_back(std::move(paths[i]));
  const Progress progress = [&](Index count, Index total) {
    if (done == 0) return watchdog.report(count, total);
    watchdog.report(done + count * std::ssize(rest) / total, from.rows());
  };
  Lockstep(call.context.metric(), progress).solve(solved, [&](Oracle& oracle, Index k) {
    PathProblem problem{from.row(rest[k]), to.row(rest[k])};
    if (!earlier.empty()) problem.earlier = earlier[rest[k]];
    return shortest_path(oracle, call, std::move(problem), &solved[k]);
  });
  for (size_t k = 0; k < rest.size(); ++k) paths[rest[k]] = std::move(solved[k]);
  if (!call.context.hints().keep_outs) measure_last_batch(call.context.bare(), paths);
  return paths;
}

}  // namespace geodesica

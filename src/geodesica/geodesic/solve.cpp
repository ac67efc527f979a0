#include "geodesica/geodesic/solve.h"

#include <algorithm>
#include <cmath>

#include "geodesica/core/points.h"
#include "geodesica/geodesic/starts/detours.h"
#include "geodesica/geodesic/valleys.h"

namespace geodesica {
namespace {

using Ending = PathDetails::Ending;

/// Of a straight line that is measured and not relaxed.
constexpr Index straight_segments = 8;
/// A pair with an end far from the codes gets the passes of about a hundred usual ones.
constexpr Index far_budget_share = 40;
/// Thin data among few latents can wind, with a wall all along the path. Two turns of a spiral can use up a budget.
constexpr Index winding_budget = 4;

/// An earlier path that enters keep-outs more often is no help.
constexpr Index most_detours = 16;

/// Chooses the starts of one pair, and finds the shortest path that they lead to.
class Search {
 public:
  Search(const SolverCall& call, PathProblem problem, std::function<void(const Geodesic&)> show)
      : call_(call),
        context_(call.context),
        tuning_(context_.tuning()),
        problem_(std::move(problem)),
        show_(std::move(show)) {}

  Task<Geodesic> run(Oracle& oracle) {
    const Index passes_before = oracle.measured();
    Geodesic path = co_await solve(oracle);
    path.details.passes = oracle.measured() - passes_before;
    co_return path;
  }

 private:
  Task<Geodesic> solve(Oracle& oracle) {
    ends_ = {.nodes = straight_line(problem_.a, problem_.b, 1), .rounding = 0};
    co_await oracle.measure(ends_);
    if (!ends_.energies.allFinite()) {
      const bool defined = co_await ends_are_defined(oracle);
      if (!defined) co_return Geodesic::undefined(ends_.nodes);
    }
    for (const RowVector* end : {&problem_.a, &problem_.b}) {
      const Matrix point = end->replicate(2, 1);
      const bool is_inside = co_await is_blocked(oracle, context_, point);
      if (is_inside) co_return Geodesic::undefined(ends_.nodes, Status::not_found);
    }
    if (problem_.a == problem_.b) co_return {ends_.nodes, Vector::Zero(1), Vector::Zero(1), {}, Status::converged};
    if (straight_segments * *ends_.rounding > too_noisy) {
      co_await measure_straight_line(oracle);
      if (straight_.rounding > too_noisy) co_return co_await follow_tangents(oracle);
    }
    mean_ = co_await context_.mean_metric(oracle, ends_.nodes);
    setting_.emplace(tuning_, mean_->form, ends_);
    valleys_.emplace(context_, *setting_, show_);
    if (context_.metric().chords_are_bounds()) setting_->least_length = chord_sum(ends_);
    setting_->polish = problem_.polish;
    setting_->draft = context_.has_draft() && problem_.polish == 1;
    // A tight search goes on from the default one, so that it cannot end in a worse valley.
    set_tolerance(oracle, std::max(call_.options.tolerance, SolverOptions().tolerance));
    co_await try_starts(oracle);
    if (problem_.earlier.empty() && context_.dim() > 1) co_await hold_to_straight_line(oracle);
    if (call_.options.tolerance < setting_->tolerance) {
      set_tolerance(oracle, call_.options.tolerance);
      co_await refine(oracle);
    }
    co_return valleys_->conclude(oracle);
  }

  /// The one place that chooses the starts:
  /// - with one latent, the only line that there is;
  /// - earlier paths, if there are any. The others are added with `Start::roadmap`, or if those lead into a keep-out;
  /// - with `Start::straight`, the straight line;
  /// - the route along the data: over two latents, at once under a nearness term, and else if the path found may have
  ///   left the data. Under a nearness term and over three latents, the route over a few codes follows it;
  /// - with two or three latents, the routes on a grid;
  /// - with more, or if those are blocked, the straight line and, on a sign of other valleys, the route over a few
  ///   codes and arches.
  Task<bool> try_starts(Oracle& oracle) {
    const Start choice = call_.options.start;
    if (context_.dim() == 1) {
      std::span<const double> marks;
      const std::function<void()> fetch = [&] { marks = context_.line_marks(); };
      co_await oracle.run(fetch);
      co_return co_await explore(oracle, line_start(problem_.a[0], problem_.b[0], marks));
    }
    if (!problem_.earlier.empty()) {
      PathStart start = co_await shortest_earlier_path(oracle);
      const bool is_free = co_await lead_around_keep_outs(oracle, start.nodes);
      if (is_free) co_await explore(oracle, std::move(start));
      if (choice != Start::roadmap && !valleys_->is_shut_out()) co_return true;
    }
    if (choice == Start::straight)
      co_return co_await explore(oracle, straight_start(problem_.a, problem_.b, *mean_, tuning_));
    if (context_.has_grid()) co_return co_await try_few_latents(oracle);
    co_return co_await try_many_latents(oracle);
  }

  [[nodiscard]] bool is_drawn_to_data() const { return context_.hints().wall == MetricHints::Wall::nearness; }

  [[nodiscard]] bool is_astray() const {
    return context_.hints().wall == MetricHints::Wall::noise && context_.dim() > 2 && best() != nullptr &&
           valleys_->best_length() > tuning_.astray_ratio * chord_sum(ends_);
  }

  Task<bool> try_few_latents(Oracle& oracle) {
    if (is_drawn_to_data() && context_.dim() > 2) co_await try_data(oracle);
    co_await try_grids(oracle);
    if (is_astray())
      co_await try_data(oracle);
    else if (!is_drawn_to_data() && valleys_->is_shut_out())
      co_await try_ways_around(oracle);
    if (valleys_->is_shut_out()) co_await try_other_valleys(oracle);
    co_return true;
  }

  /// A line that climbs a wall takes the most passes of all, and its lower bound says nothing until the end. So it
  /// waits for the route along the data, and must then catch up quickly.
  Task<bool> try_many_latents(Oracle& oracle) {
    const auto straight = [&] { return straight_start(problem_.a, problem_.b, *mean_, tuning_); };
    if (!is_drawn_to_data()) {
      valleys_->add(straight());
      co_await valleys_->refine(oracle, [this] { return is_astray(); });
    }
    if (is_drawn_to_data() || is_astray()) {
      valleys_->clear();
      co_await try_data(oracle);
      Valley& climbing = valleys_->add(straight());
      climbing.patience = tuning_.climbing_patience;
      co_await refine(oracle);
      if (best() != nullptr && best() != &climbing.line) {
        std::vector<PathStart> others;
        if (is_drawn_to_data()) others = co_await routes_over_codes(oracle);
        for (PathStart& start : others) valleys_->add(std::move(start)).patience = tuning_.rippled_patience;
        co_return co_await refine(oracle);
      }
    } else if (valleys_->is_shut_out()) {
      co_await try_ways_around(oracle);
    }
    co_return co_await try_other_valleys(oracle);
  }

  Task<bool> try_data(Oracle& oracle) {
    std::vector<PathStart> starts;
    const std::function<void()> fetch = [&] { starts = data_starts(context_, problem_.a, problem_.b); };
    co_await oracle.run(fetch);
    for (PathStart& start : starts) co_await explore(oracle, std::move(start));
    co_return true;
  }

  Task<bool> try_ways_around(Oracle& oracle) {
    PathStart bent{ends_.nodes, PathDetails::Route::arch, true};
    const bool is_free = co_await lead_around_keep_outs(oracle, bent.nodes);
    if (is_free && bent.nodes.rows() > 2) co_await explore(oracle, std::move(bent));
    co_return co_await try_data(oracle);
  }

  Task<std::vector<PathStart>> routes_over_codes(Oracle& oracle) const {
    const Roadmap* roadmap = nullptr;
    const std::function<void()> fetch = [&] { roadmap = context_.roadmap(); };
    co_await oracle.run(fetch);
    co_return roadmap != nullptr ? code_starts(context_, *roadmap, problem_.a, problem_.b) : std::vector<PathStart>();
  }

  Task<bool> try_other_valleys(Oracle& oracle) {
    const Start choice = call_.options.start;
    // Each whole unit of risk is worth one start that gains nothing.
    const double tries =
        choice == Start::roadmap ? tuning_.fruitless_starts : std::min(risk(), tuning_.fruitless_starts);
    if (tries < 1) co_return true;
    std::vector<PathStart> others = co_await routes_over_codes(oracle);
    if (best() != nullptr || valleys_->is_shut_out())
      std::ranges::move(arch_starts(context_, best() != nullptr ? best()->result().nodes : ends_.nodes),
                        std::back_inserter(others));
    for (Index k = 0, fruitless = 0; k < std::ssize(others) && static_cast<double>(fruitless) + 1 <= tries; ++k) {
      const double before = valleys_->best_length();
      co_await explore(oracle, std::move(others[k]));
      fruitless =
          valleys_->best_length() > (1 - tuning_.notable_gain * setting_->tolerance) * before ? fruitless + 1 : 0;
    }
    co_return true;
  }

  [[nodiscard]] bool is_covered() const { return context_.covers(problem_.a) && context_.covers(problem_.b); }

  Task<bool> try_grids(Oracle& oracle) {
    // Under steering, chords do not show a detour. A pair that needs a grid of its own gains nothing by a coarse one.
    if (context_.metric().chords_are_bounds() && is_covered() && call_.options.start == Start::automatic) {
      on_coarse_grid_ = true;
      co_await try_grid(oracle, GridUse::coarse);
      const bool suffices = best() != nullptr && !needs_fine_grid();
      on_coarse_grid_ = false;
      if (suffices) co_return true;
      valleys_->clear();
    }
    co_return co_await try_grid(oracle, GridUse::fine);
  }

  /// The routes on one grid, and the straight line unless its chords rule it out.
  Task<bool> try_grid(Oracle& oracle, GridUse use) {
    const GridMap* shared = nullptr;
    const std::function<void()> fetch = [&] {
      shared = context_.grid(use);
      if (!is_covered()) own_grid_ = context_.grid_around(ends_.nodes);
    };
    co_await oracle.run(fetch);
    for (const GridMap* map : std::array<const GridMap*, 2>{shared, own_grid_.get()}) {
      if (map == nullptr) continue;
      for (PathStart& start : grid_starts(context_, *map, problem_.a, problem_.b)) valleys_->add(std::move(start));
    }
    if (!context_.hints().has_narrow_costs) setting_->grid = shared != nullptr ? &shared->grid : &own_grid_->grid;
    co_await refine(oracle);
    if (needs_fine_grid()) co_return true;
    const auto route = [](const Valley& valley) { return valley.start.route; };
    if (std::ranges::count(valleys_->all(), PathDetails::Route::straight, route) > 0) co_return true;
    const bool ruled_out = co_await rules_out_straight_line(oracle, setting_->tolerance);
    if (!ruled_out) co_await explore(oracle, straight_start(problem_.a, problem_.b, *mean_, tuning_));
    co_return true;
  }

  /// A coarse grid can miss a gap in a wall, or a narrow pass that would save a long detour.
  [[nodiscard]] bool needs_fine_grid() const {
    if (!on_coarse_grid_ || best() == nullptr) return false;
    return chord_sum(ends_) < tuning_.direct_share * valleys_->best_length() ||
           std::ranges::any_of(valleys_->all(), [](const Valley& valley) { return valley.line.meets_wall(); });
  }

  void set_tolerance(const Oracle& oracle, double tolerance) {
    const CodeRegion* const region = context_.region();
    const bool far = region != nullptr && !(region->reach(ends_.nodes) <= Path::stray_reach);
    const Index budget = pass_budget(tolerance) * (is_drawn_to_data() && context_.has_grid() ? winding_budget : 1);
    setting_->tolerance = tolerance;
    setting_->budget = oracle.measured() + (far ? budget / far_budget_share : budget);
    valleys_->choose_best();
  }

  Task<bool> explore(Oracle& oracle, PathStart start) {
    valleys_->add(std::move(start));
    co_return co_await refine(oracle);
  }

  Task<bool> refine(Oracle& oracle) {
    return valleys_->refine(oracle, [this] { return needs_fine_grid(); });
  }

  [[nodiscard]] const Refinement* best() const { return valleys_->best(); }

  Task<bool> ends_are_defined(Oracle& oracle) const {
    if (!(problem_.b - problem_.a).allFinite()) co_return false;
    const std::vector<Index> twice{0, 0, 1, 1};
    Polyline points{.nodes = ends_.nodes(twice, Eigen::all)};
    co_await oracle.measure(points);
    co_return std::isfinite(points.energies[0] + points.energies[2]) && !std::isinf(points.energies[1]);
  }

  Task<bool> measure_straight_line(Oracle& oracle) {
    if (straight_.nodes.size() > 0) co_return true;
    straight_ = {.nodes = fill_up(ends_.nodes, straight_segments + 1), .rounding = 0, .memo = ends_.memo};
    co_await oracle.measure(straight_);
    co_return true;
  }

  /// The straight line's chords fall short of its length, so they are made as fine as the best path's first.
  Task<bool> rules_out_straight_line(Oracle& oracle, double share) {
    if (best() == nullptr) co_return false;
    const double bar = (1 - share) * valleys_->best_length();
    co_await measure_straight_line(oracle);
    while (chord_sum(straight_) < bar && straight_.segments() < best()->result().steps.size()) {
      straight_.nodes = fill_up(straight_.nodes, 2 * straight_.segments() + 1);
      co_await oracle.measure(straight_);
    }
    co_return !(chord_sum(straight_) < bar);
  }

  /// Relaxation can bend a line so that its chords gain at a fold, and finer levels may not undo that. So a path that
  /// has needed many segments is compared with the straight line, which starts anew if it is the shorter.
  Task<bool> hold_to_straight_line(Oracle& oracle) {
    if (best() == nullptr || best()->result().steps.size() <= 2 * straight_segments) co_return true;
    const bool ruled_out = co_await rules_out_straight_line(oracle, tuning_.relaxation_share * setting_->tolerance);
    if (ruled_out) co_return true;
    PathStart start{straight_.nodes, PathDetails::Route::straight, true, chord_sum(straight_)};
    Valley& valley = valleys_->add(std::move(start));
    valley.line.measure_first();
    valley.may_merge = false;
    co_return co_await refine(oracle);
  }

  /// Geodesics that start together can meet again only where the space curves. The signs of that are a path much longer
  /// than its chord, a path that turns far in data space, and an uneven speed along it. A line that has taken many
  /// levels may be caught at a fold.
  [[nodiscard]] double risk() const {
    if (best() == nullptr) return HUGE_VAL;
    const Refinement& line = *best();
    const double room = std::max(1 - chord_sum(ends_) / valleys_->best_length(), 0.0);
    const double bend = context_.metric().chords_are_bounds() ? tuning_.bend_risk : tuning_.steered_risk;
    const double from_levels = tuning_.level_risk * std::max(line.levels() - tuning_.usual_levels, 0.0);
    return from_levels +
           (tuning_.room_risk * room + bend * line.bending()) * std::pow(line.difficulty(), tuning_.risk_power);
  }

  Task<PathStart> shortest_earlier_path(Oracle& oracle) const {
    std::vector<PathStart> starts;
    std::vector<Polyline> lines;
    for (const Matrix& nodes : problem_.earlier)
      starts.push_back(earlier_start(nodes, problem_.a, problem_.b, context_.scale()));
    if (starts.size() == 1) co_return starts[0];
    Index most = 0;
    for (const PathStart& start : starts) most = std::max(most, start.nodes.rows());
    for (const PathStart& start : starts) lines.push_back({.nodes = fill_up(start.nodes, most), .memo = ends_.memo});
    co_await oracle.measure(lines);
    const auto length = [](const Polyline& line) { return line.energies.allFinite() ? chord_sum(line) : HUGE_VAL; };
    co_return starts[std::ranges::min_element(lines, {}, length) - lines.begin()];
  }

  /// Solves each stretch of a line that enters a keep-out by itself, and tells if the line is then free. Relaxing the
  /// whole line out of a keep-out would throw the rest of it out of its valley.
  Task<bool> lead_around_keep_outs(Oracle& oracle, Matrix& nodes) const {
    for (Index round = 0;; ++round) {
      const bool blocked = co_await is_blocked(oracle, context_, nodes);
      if (!blocked || round == most_detours) co_return !blocked;
      Detours detours;
      const std::function<void()> fetch = [&] { detours = find_detours(context_, nodes); };
      co_await oracle.run(fetch);
      if (detours.ways.empty()) co_return false;
      SolverOptions options = call_.options;
      options.start = Start::automatic;
      const SolverCall call{context_, options, call_.pairs};
      PathProblem part{detours.before.bottomRows(1), detours.after.topRows(1), std::move(detours.ways)};
      Search search(call, std::move(part), [](const Geodesic&) {});
      const Geodesic way = co_await search.run(oracle);
      if (!std::isfinite(way.length())) co_return false;
      nodes = stack_rows(stack_rows(detours.before.topRows(detours.before.rows() - 1), relaxed_nodes(way)),
                         detours.after.bottomRows(detours.after.rows() - 1));
    }
  }

  /// For points too close for float32 differences. The line is a geodesic as far as M·v is constant along it.
  Task<Geodesic> follow_tangents(Oracle& oracle) const {
    const Matrix steps = differences(straight_.nodes);
    const Matrix middles = straight_.nodes.topRows(steps.rows()) + steps / 2;
    const double extent = steps.row(0).cwiseQuotient(context_.scale()).norm();
    Matrix lowered;
    const std::function<void()> apply = [&] { lowered = extent * context_.metric().apply(middles, steps / extent); };
    co_await oracle.run(apply);
    Geodesic line{straight_.nodes, lowered.cwiseProduct(steps).rowwise().sum().cwiseAbs().cwiseSqrt()};
    if (!line.steps.allFinite()) co_return Geodesic::undefined(line.nodes);
    line.bare_steps = context_.bare_steps(line.nodes, line.steps);
    const double change = (lowered.rowwise() - lowered.colwise().mean()).squaredNorm();
    line.error.relaxation = change == 0 ? 0 : line.length() * change / lowered.squaredNorm();
    if (line.meets(call_.options.tolerance)) line.status = Status::converged;
    line.details = {PathDetails::Route::tangents,
                    line.status == Status::converged ? Ending::tolerance : Ending::resolution};
    co_return line;
  }

  const SolverCall& call_;
  const SolverContext& context_;
  const Tuning& tuning_;
  PathProblem problem_;
  std::function<void(const Geodesic&)> show_;
  Polyline ends_;
  Polyline straight_;
  std::shared_ptr<const MeanMetric> mean_;
  std::unique_ptr<GridMap> own_grid_;
  bool on_coarse_grid_ = false;  ///< Whether the fine grid may still take over.
  std::optional<RefinementSetting> setting_;
  std::optional<Valleys> valleys_;
};

}  // namespace

Task<Geodesic> shortest_path(Oracle& oracle, const SolverCall& call, PathProblem problem, Geodesic* so_far) {
  // Solving each pair in one fixed direction makes distances exactly symmetric.
  const bool reversed = std::ranges::lexicographical_compare(problem.b, problem.a);
  if (reversed) {
    problem.a.swap(problem.b);
    for (Matrix& nodes : problem.earlier) nodes.colwise().reverseInPlace();
  }
  Search search(call, std::move(problem), [=](const Geodesic& line) {
    if (so_far == nullptr) return;
    *so_far = line;
    so_far->status = Status::time_limit;
    so_far->details.ending = Ending::time;
    if (reversed) so_far->reverse();
  });
  Geodesic found = co_await search.run(oracle);
  if (reversed) found.reverse();
  co_return found;
}

Matrix relaxed_nodes(const Geodesic& path) {
  if (path.details.route == PathDetails::Route::table || path.details.route == PathDetails::Route::tangents ||
      path.steps.size() % 2 != 0)
    return path.nodes;
  return path.nodes(Eigen::seq(0, Eigen::last, 2), Eigen::all);
}

bool can_follow(const Geodesic& path) {
  using enum PathDetails::Route;
  return path.status == Status::converged && path.details.route != tangents && path.details.route != formula;
}

}  // namespace geodesica

#include "geodesica/geodesic/search/shortest_path.h"

#include <algorithm>
#include <cmath>

#include "geodesica/geodesic/local/descent.h"
#include "geodesica/geodesic/search/grid_starts.h"

namespace geodesica {
namespace {

constexpr Index scouting_segments = 8;
/// A geodesic whose chord is shorter than this share of its length has other valleys tried. Geodesics that start
/// together can meet again once they have turned by π in data space, where a circle's chord is 0.64 of its arc; but
/// surfaces also curve across a path. On the zoo, paths with a shorter one elsewhere have chords of up to 0.83.
constexpr double straight_enough = 0.85;
/// Other starts are tried until this many in a row have gained less than this share of the tolerance.
constexpr Index fruitless_starts = 2;
constexpr double notable_gain = 0.4;
/// A line that has come this near to the best path, as a share of where it began, is in the same valley.
constexpr double merged_share = 0.25;
/// A grid offers up to eight starts, and across a steep wall none is ruled out before it is resolved. On eight fits to
/// a table with a detection floor, one budget leaves 14 of 240 paths unconverged, and four leave 2.
constexpr Index grid_budgets = 4;

/// Branch and bound over the valleys of one pair: a start is refined only while its lower bound could undercut the best
/// path by more than the tolerance.
class Search {
 public:
  Search(const Job& job, std::function<void(const Geodesic&)> show)
      : context_(job.context), options_(job.options), show_(std::move(show)) {}

  Task<Geodesic> run(Probe& probe, RowVector a, RowVector b) {
    scout_ = {.nodes = straight_line(a, b, a == b ? 1 : scouting_segments), .rounding = 0};
    co_await probe.measure(scout_);
    if (a == b && scout_.energies.allFinite())
      co_return {scout_.nodes, Vector::Zero(1), Vector::Zero(1), {}, Status::converged};
    if (a == b) co_return Geodesic::undefined(scout_.nodes);
    if (scout_.rounding > too_noisy) co_return co_await follow_tangents(probe);
    aids_ = co_await context_.aids(probe, scout_.nodes);
    best_ = Geodesic::undefined(scout_.nodes);
    far_ = context_.region() != nullptr && context_.region()->reach(scout_.nodes) > Path::stray_reach;

    // A tight search goes on from the default one, so that it cannot end in a worse valley.
    tolerance_ = std::max(options_.tolerance, SolverOptions().tolerance);
    co_await try_starts(probe);
    if (options_.tolerance < tolerance_) co_await tighten(probe);
    for (const Descent& valley : valleys_) {
      const double undercut = best_.lower_bound() - valley.result().lower_bound();
      if (undercut > 0) best_.error.relaxation += undercut;
    }
    if (best_.meets(tolerance_)) best_.status = Status::converged;
    co_return best_;
  }

 private:
  /// A far pair gets the rows of less than 100 usual ones, which take 150 or more each.
  [[nodiscard]] Index budget() const {
    return far_ ? row_budget(tolerance_) / 10 : row_budget(tolerance_) * (context_.has_grid() ? grid_budgets : 1);
  }

  Task<bool> try_starts(Probe& probe) {
    const Route straight{scout_.nodes, scout_.energies.cwiseSqrt()};
    const bool local = options_.start == Start::straight || context_.dim() == 1;
    if (context_.has_grid() && !local) {
      co_await try_grid(probe, straight);
      const bool settled = co_await beats_straight_line(probe);
      if (settled) co_return true;
    }
    co_await explore(probe, straight_start(straight, *aids_.mean));
    if (!context_.has_grid() && !local) co_await try_other_valleys(probe);
    co_return true;
  }

  Task<bool> try_grid(Probe& probe, const Route& straight) {
    const std::vector<PathStart> starts = co_await grid_starts(probe, context_, straight);
    if (context_.region() != nullptr) aids_.grid = &context_.grid();
    double miss = 0;
    for (const PathStart& start : starts) {
      // The grid may overstate this route by as much as it was wrong about those before.
      if (start.length > (1 + start.margin + miss) * best_.length()) continue;
      const bool is_new = co_await explore(probe, start);
      if (is_new) miss = std::max(miss, std::abs(valleys_.back().result().length() / start.length - 1));
    }
    co_return true;
  }

  /// The straight line's chords fall short of its length, so they are made as fine as the best path's first.
  Task<bool> beats_straight_line(Probe& probe) const {
    Polyline line = scout_;
    const auto beats = [&] { return chord_sum(line) >= (1 - tolerance_) * best_.length(); };
    while (!beats() && line.segments() < 2 * best_.steps.size()) {
      line.nodes = fill_up(line.nodes, 2 * line.segments() + 1);
      co_await probe.measure(line);
    }
    co_return beats();
  }

  Task<bool> try_other_valleys(Probe& probe) {
    Polyline chord{.nodes = scout_.nodes({Index{0}, scouting_segments}, Eigen::all), .memo = scout_.memo};
    co_await probe.measure(chord);
    // Steering weighs a chord by the cost at its ends alone, so there a detour shows against the straight line.
    const double line = context_.metric().chords_are_bounds() ? 0 : chord_sum(scout_);
    const bool curves =
        std::sqrt(chord.energies[0]) <= straight_enough * best_.length() || best_.length() < straight_enough * line;
    if (options_.start != Start::roadmap && !curves) co_return true;
    const std::vector<PathStart> starts = co_await other_starts(probe, context_, best_, *aids_.mean);
    for (Index k = 0, fruitless = 0; k < std::ssize(starts) && fruitless < fruitless_starts; ++k) {
      const double before = best_.length();
      co_await explore(probe, starts[k]);
      fruitless = best_.length() > (1 - notable_gain * tolerance_) * before ? fruitless + 1 : 0;
    }
    co_return true;
  }

  /// Whether the start has added a valley.
  Task<bool> explore(Probe& probe, PathStart start) {
    if (probe.measured() >= budget() && !valleys_.empty()) co_return false;
    const double merged = best_.meets(tolerance_) ? merged_share * distance_between(start.nodes, best_.nodes) : 0;
    Descent valley({.nodes = std::move(start.nodes), .memo = scout_.memo}, start.length, aids_, start.origin);
    if (!valleys_.empty() && !context_.has_grid()) valley.follow(valleys_[0].outline());
    const bool is_new = co_await refine(probe, valley, merged);
    if (is_new) valleys_.push_back(std::move(valley));
    co_return is_new;
  }

  /// The largest between points at the same share of both lines.
  [[nodiscard]] double distance_between(const Matrix& nodes, const Matrix& others) const {
    const ConstantMetric& mean = aids_.mean->form;
    const auto marks = [&](const Matrix& line) {
      return equal_steps(line, mean.norms(differences(line)), scouting_segments);
    };
    return mean.norms(marks(nodes) - marks(others)).maxCoeff();
  }

  /// Whether a line has come within `merged` of the best path or, being as coarse, of where an earlier start began.
  [[nodiscard]] bool has_merged(const Descent& line, double merged) const {
    const auto is_near = [&](const Matrix& other) { return distance_between(line.result().nodes, other) < merged; };
    if (merged == 0 || line.meets(tolerance_)) return false;
    return is_near(best_.nodes) || (!context_.has_grid() && std::ranges::any_of(valleys_, [&](const Descent& valley) {
             return is_near(valley.outline().nodes);
           }));
  }

  /// False if the line was given up, since it came within `merged` of the best path.
  Task<bool> refine(Probe& probe, Descent& valley, double merged) {
    const auto ruled_out = [&] {
      return valley.has_result() && best_.meets(tolerance_) &&
             valley.result().lower_bound() >= best_.upper_bound() - tolerance_ * best_.length();
    };
    while (!valley.meets(tolerance_) && !ruled_out() && !valley.exhausted(probe, budget())) {
      co_await valley.advance(probe, tolerance_, budget());
      if (has_merged(valley, merged)) co_return false;
      if (std::isnan(best_.length()) && valley.result().status != Status::not_finite) show_(valley.result());
    }
    if (is_better(valley.result(), best_)) show_(best_ = valley.result());
    co_return true;
  }

  /// A line that has not met the tolerance may still hide a ridge, and counts with its whole error.
  [[nodiscard]] bool is_better(const Geodesic& line, const Geodesic& other) const {
    const auto rank = [&](const Geodesic& g) { return g.upper_bound() + (g.meets(tolerance_) ? 0 : g.error.total()); };
    return std::isfinite(line.length()) && !(rank(line) >= rank(other));
  }

  Task<bool> tighten(Probe& probe) {
    tolerance_ = options_.tolerance;
    std::erase_if(valleys_, [](const Descent& valley) { return !std::isfinite(valley.result().length()); });
    std::ranges::stable_sort(valleys_, {}, [](const Descent& valley) { return valley.result().upper_bound(); });
    for (Descent& valley : valleys_) co_await refine(probe, valley, 0);
    co_return true;
  }

  /// For points too close for float32 differences. The line is a geodesic as far as M·v is constant along it.
  Task<Geodesic> follow_tangents(Probe& probe) const {
    const Matrix steps = differences(scout_.nodes);
    const Matrix middles = scout_.nodes.topRows(steps.rows()) + steps / 2;
    const double extent = steps.row(0).cwiseQuotient(context_.scale()).norm();
    Matrix lowered;
    const std::function<void()> apply = [&] { lowered = extent * context_.metric().apply(middles, steps / extent); };
    co_await probe.call(apply);
    Geodesic line{scout_.nodes, lowered.cwiseProduct(steps).rowwise().sum().cwiseAbs().cwiseSqrt()};
    if (!line.steps.allFinite()) co_return Geodesic::undefined(line.nodes);
    line.bare_steps = context_.bare_steps(line.nodes, line.steps);
    const double change = (lowered.rowwise() - lowered.colwise().mean()).squaredNorm();
    line.error.relaxation = change == 0 ? 0 : line.length() * change / lowered.squaredNorm();
    if (line.meets(options_.tolerance)) line.status = Status::converged;
    co_return line;
  }

  const SolverContext& context_;
  const SolverOptions& options_;
  std::function<void(const Geodesic&)> show_;
  double tolerance_ = 0;
  bool far_ = false;
  Polyline scout_;  ///< The straight line.
  SolverContext::Aids aids_;
  std::vector<Descent> valleys_;
  Geodesic best_;
};

}  // namespace

Task<Geodesic> shortest_path(Probe& probe, const Job& job, RowVector a, RowVector b, Geodesic* so_far) {
  // Solving each pair in one fixed direction makes distances exactly symmetric.
  const bool reversed = std::ranges::lexicographical_compare(b, a);
  Search search(job, [=](const Geodesic& line) {
    if (so_far == nullptr) return;
    *so_far = line;
    so_far->status = Status::time_limit;
    if (reversed) so_far->reverse();
  });
  if (reversed) a.swap(b);
  Geodesic found = co_await search.run(probe, std::move(a), std::move(b));
  if (reversed) found.reverse();
  co_return found;
}

}  // namespace geodesica

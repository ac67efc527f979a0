#include "geodesica/geodesic/local/descent.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "geodesica/core/indices.h"
#include "geodesica/manifold/curve.h"

namespace geodesica {
namespace {

// docs/solver.md has the error model. Where no derivation is given, a value is the one that took the fewest rows on
// seed 1 of bench/accuracy.py, among those that kept its paths within the tolerance.

/// Of the tolerance: a line is relaxed on the metric's draft if that errs by less.
constexpr double draft_share = 0.15;
/// Of the tolerance: what relaxation may leave, and what a split aims to leave of the other two errors. The rest is a
/// reserve against another level.
constexpr double relaxation_share = 0.2;
constexpr double splitting_share = 0.6;
/// Halving a segment removes 3/4 of its error on a smooth metric, and 1/2 at a crease.
constexpr double split_gain = 0.65;
/// Segments with less than this share of the mean error are not worth their rows.
constexpr double least_need = 0.25;
/// An arc that turns by the angle θ exceeds its chord by θ²/24 of its length: by a tenth at 90°. The rates of the other
/// segments say nothing of one with such a gap.
constexpr double unresolved_gap = 0.1;
/// Turns are seen only in the mean metric, and the true one makes them larger.
constexpr double corner_factor = 1.5;
/// A coarse line is relaxed only until what is left is small beside its other errors: these shares of its gaps, of its
/// quadrature error and, at first, of what its chords miss of the start's length.
constexpr double coarse_gaps = 0.1;
constexpr double coarse_quadrature = 0.03;
constexpr double coarse_start = 0.3;
/// Shares of the length. A careful line's first stride; what it may hide and yet move; and by how much another line
/// may grow in a level before it has slipped.
constexpr double first_stride = 0.03;
constexpr double most_hidden = 0.05;
constexpr double rough_slip = 0.03;
/// The steps that show the rate of a relaxation. A careful line is near its end, and needs only one.
constexpr Index telling_steps = 3;
/// A wall is steep across and flat along, and the preconditioner takes it as steep both ways. So the gain from moving
/// the crossing shows only after some steps. On four fits to a table with a detection floor, these leave 3 of 200 paths
/// over 1% longer than a fine grid's route, where one step leaves 9; more gain nothing.
constexpr Index sliding_steps = 5;
/// With 1, as a careful line has, lines on rough decoders stop short; with less, they only take more steps.
constexpr double rough_least_pace = 0.6;
/// Earlier levels gain by resolving the curve, as their gaps foresee. Counting those costs the zoo up to 15% more
/// segments, and shortens no path.
constexpr int first_creeping_level = 5;

constexpr Index max_segments = 4096;
/// A segment that has been halved this often is at the resolution of float32.
constexpr int max_levels = 60;

}  // namespace

Index row_budget(double tolerance) { return static_cast<Index>(1e5 * std::clamp(0.01 / tolerance, 1.0, 30.0)); }

Descent::Descent(Polyline start, double length, SolverContext::Aids aids, Origin origin, double polish)
    : line_(std::move(start)),
      length_(length),
      aids_(std::move(aids)),
      careful_(origin == Origin::near),
      polish_(polish),
      stride_(first_stride) {
  line_.balances = true;
}

bool Descent::exhausted(const Probe& probe, Index budget) const {
  return has_result() && (result().status == Status::not_finite || levels_ >= max_levels ||
                          2 * line_.segments() > max_segments || probe.measured() + 4 * line_.segments() > budget);
}

std::vector<bool> Descent::choose_segments(double allowed) const {
  std::vector<Index> order = index_range(0, needs_.size());
  std::ranges::stable_sort(order, std::greater(), [&](Index i) { return needs_[i]; });
  std::vector<bool> chosen(needs_.size());
  double left = needs_.sum();
  for (const Index i : order) {
    if (left <= allowed || needs_[i] < least_need * needs_.mean()) break;
    chosen[i] = true;
    left -= split_gain * needs_[i];
  }
  return chosen;
}

double Descent::coarseness() const {
  if (has_result()) return coarse_gaps * gaps_.sum() + coarse_quadrature * result_.error.quadrature;
  return std::max(coarse_start * (length_ - chord_sum(line_)), outline_.coarseness);
}

Descent::Rates Descent::rates_of(const std::vector<bool>& chosen, const ArcLength& arc, double gain) const {
  double before = 0;
  double after = 0;
  for (Index i = 0, k = 0; i < std::ssize(chosen); k += chosen[i++] ? 2 : 1) {
    if (!chosen[i]) continue;
    before += gaps_[i];
    after += arc.gaps[k] + arc.gaps[k + 1];
  }
  if (!(before > 2 * after)) return {};
  return {gain / (before - after), std::max(4 * after / before - 1, 0.0)};
}

void Descent::judge(const ArcLength& arc, const Rates& rates, double left) {
  if (arc.steps.size() == 0) {
    result_ = Geodesic::undefined(line_.nodes);
    return;
  }
  const Eigen::ArrayXd unresolved = arc.gaps / (unresolved_gap * arc.steps).max(1e-300);
  // A gap holds 4/3 of the first halving's gain. Among creases all halvings give twice that gain: half a gap more.
  const Eigen::ArrayXd quadrature = (rates.roughness + unresolved).min(1) * arc.gaps / 2 + arc.hidden;
  const Eigen::ArrayXd discretization =
      ((rates.avoidable + unresolved).min(1) * arc.gaps).max(corner_factor * arc.corners);
  result_ = {line_.nodes, arc.steps, arc.bare_steps, {quadrature.sum(), left, discretization.sum()}};
  gaps_ = arc.gaps;
  hidden_ = arc.hidden.sum();
  needs_ = quadrature + discretization;

  // A gap counts in full as a shortfall once the segment turns by 180°, at four times the gap of 90°.
  const Eigen::ArrayXd extents = aids_.mean->form.norms(differences(line_.nodes)).array().max(1e-300);
  const Vector shortfalls = arc.gaps / extents * (unresolved / 4).min(1);
  memory_.shortfalls = memory_.shortfalls.size() == 0 ? shortfalls : Vector(shortfalls.cwiseMax(memory_.shortfalls));
}

// Along a crease, each split frees the nodes for a small gain, and none of a level's own errors foresees the next. The
// levels' gains are therefore summed as a geometric series, like those of a level's steps.
void Descent::allow_for_creep(double gain) {
  const double before = std::exchange(last_gain_, gain);
  if (levels_ < first_creeping_level || !(gain > 0 && before > 0)) return;
  const double to_come = gain * std::min(gain / std::max(before - gain, 1e-300), longest_series);
  PathError& error = result_.error;
  if (to_come <= error.discretization) return;
  needs_ *= (error.quadrature + to_come) / std::max(error.quadrature + error.discretization, 1e-300);
  error.discretization = to_come;
}

bool Descent::must_wait() const { return careful_ && hidden_ > most_hidden * result_.length(); }

void Descent::go_back(Polyline start, const ArcLength& arc) {
  careful_ = true;
  resumes_ = false;
  stride_ = first_stride;
  const Eigen::ArrayXd needs = result_.status == Status::not_finite ? arc.steps : needs_;
  line_ = std::move(start);
  memory_.history = RelaxationMemory().history;
  judge(arc, {}, arc.steps.sum());
  needs_ += needs;
}

Task<bool> Descent::undo(Probe& probe, DoubtfulMove move) {
  doubtful_.reset();
  const ArcLength before = co_await measure_arc_length(probe, move.start, aids_);
  if (before.steps.size() == 0) co_return false;
  needs_ = std::move(move.needs);
  memory_.shortfalls = std::move(move.shortfalls);
  go_back(std::move(move.start), before);
  co_return true;
}

// The draft's trial cannot show its rounding everywhere: high on a wall of σ, that exceeds a short chord. The sign of
// it is a chord that is longer than its two halves.
Task<ArcLength> Descent::measure(Probe& probe, double allowed) {
  const ArcLength arc = co_await measure_arc_length(probe, line_, aids_);
  const Eigen::ArrayXd chords = line_.energies.cwiseSqrt();
  if (!line_.draft || arc.steps.size() == 0 || (chords - arc.steps).max(0).sum() <= allowed) co_return arc;
  Polyline exact{.nodes = line_.nodes, .memo = line_.memo};
  co_await probe.measure(exact);
  if ((exact.energies.array().sqrt() - chords).abs().sum() <= allowed) co_return arc;
  aids_.draft_error = HUGE_VAL;
  line_.energies = exact.energies;
  co_return co_await measure_arc_length(probe, line_, aids_);
}

Task<bool> Descent::advance(Probe& probe, double tolerance, Index budget) {
  const ConstantMetric& mean = aids_.mean->form;
  const double upper_bound = has_result() ? result_.upper_bound() : HUGE_VAL;
  std::vector<bool> chosen;
  if (has_result()) {
    length_ = result_.length();
    chosen = choose_segments(resumes_ ? HUGE_VAL : splitting_share * tolerance * length_);
    line_.nodes = split_segments(line_.nodes, chosen);
    memory_.split(chosen);
  }
  ++levels_;
  line_.weights = Vector::Ones(line_.segments());
  line_.draft =
      aids_.draft_error * static_cast<double>(line_.segments()) < draft_share * std::min(tolerance, polish_) * length_;
  if (line_.draft && line_.memo[0].empty()) {
    // The memo serves exact lengths too, so the draft must not fill it.
    Polyline ends{.nodes = line_.nodes({Index{0}, line_.segments()}, Eigen::all)};
    co_await probe.measure(ends);
    line_.memo = std::move(ends.memo);
  }
  co_await probe.measure(line_);
  if (!line_.energies.allFinite()) {
    judge({}, {}, 0);
    co_return true;
  }

  Polyline start = line_;
  const bool waits = must_wait();
  crosses_wall_ |= waits;
  const Index usual_steps = careful_ ? 1 : telling_steps;
  const RelaxationGoal goal{.left = std::max(relaxation_share * tolerance, coarseness() / length_),
                            .polish = polish_,
                            .most = careful_ ? stride_ : 1,
                            .budget = budget - 2 * line_.segments(),
                            .steps = crosses_wall_ ? sliding_steps : usual_steps,
                            .least_pace = careful_ ? 1 : rough_least_pace};
  double left = length_;
  if (!waits) left = co_await relax(probe, line_, mean, goal, memory_);
  const double gain = (start.energies.cwiseSqrt() - line_.energies.cwiseSqrt()).sum();
  const ArcLength arc = co_await measure(probe, draft_share * tolerance * length_);
  judge(arc, arc.steps.size() > 0 ? rates_of(chosen, arc, gain + left) : Rates(), left);
  if (levels_ > 1) allow_for_creep(length_ - result_.length());
  if (levels_ == 1) outline_ = {line_.nodes, coarseness()};
  // A line that now hides much may have jumped a wall, which both its chords and their halves miss.
  resumes_ = careful_ && !waits && !must_wait() && gain > stride_ * length_ && length_ - result_.length() > gain / 2;
  if (resumes_) stride_ *= 2;
  // A jump shows only levels later, when the line has been split so often that its chords climb the wall.
  if (doubtful_ && chord_sum(line_) > doubtful_->upper_bound) co_return co_await undo(probe, std::move(*doubtful_));
  if (line_.nodes == start.nodes) co_return true;
  if (must_wait() && upper_bound < (doubtful_ ? doubtful_->upper_bound : HUGE_VAL))
    doubtful_ = {start, upper_bound, needs_, memory_.shortfalls};

  // Chords that got shorter while the line got longer have jumped a ridge. The line goes back, to be split there.
  const double bar = 1 + (careful_ && levels_ > 1 ? relaxation_share * tolerance : rough_slip);
  const bool moved_too_soon = levels_ == 1 && must_wait();
  if (result_.length() <= bar * length_ && !moved_too_soon) co_return true;
  const ArcLength before = co_await measure_arc_length(probe, start, aids_);
  if (before.steps.size() > 0 && (moved_too_soon || !(result_.length() <= bar * before.steps.sum())))
    go_back(std::move(start), before);
  co_return true;
}

Task<Geodesic> Descent::finish(Probe& probe, double tolerance, Index budget) {
  while (!meets(tolerance) && !exhausted(probe, budget)) co_await advance(probe, tolerance, budget);
  Geodesic found = result();
  if (meets(tolerance)) found.status = Status::converged;
  co_return found;
}

}  // namespace geodesica

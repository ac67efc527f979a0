#include "geodesica/geodesic/refine/refinement.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "geodesica/core/indices.h"
#include "geodesica/manifold/curve.h"
#include "geodesica/manifold/manifold.h"

namespace geodesica {
namespace {

constexpr Index max_segments = 8192;
/// A segment that has been halved this often is at the resolution of float32.
constexpr int max_levels = 60;
constexpr Index trail_marks = 5;
/// Halving a segment removes 3/4 of its error on a smooth metric, and 1/2 at a crease.
constexpr double split_gain = 0.65;
/// An arc that turns by the angle θ exceeds its chord by θ²/24 of its length: by a tenth at 90°. The rates of the other
/// segments say nothing of one with such a gap.
constexpr double unresolved_gap = 0.1;
/// Turns are seen only in the mean metric, and the true one makes them larger.
constexpr double corner_factor = 1.5;
/// Earlier levels gain by resolving the curve, as their gaps foresee.
constexpr int first_extrapolated_level = 5;
/// How much longer than its chords a rough start is taken to be at most: by 50%, an arc that turns by 170°.
constexpr double rough_excess = 1.5;
/// A tenfold tolerance reaches the default one by level 27. An earlier start only costs passes.
constexpr int levels_at_first_aim = 16;
constexpr double aim_decay = 0.8;

}  // namespace

Index pass_budget(double tolerance) { return static_cast<Index>(1e5 * std::clamp(0.01 / tolerance, 4.0, 30.0)); }

Refinement::Refinement(RefinementSetting& setting, Matrix start, bool near, double length)
    : setting_(setting),
      tuning_(setting.tuning),
      relaxation_(setting.mean, tuning_),
      line_{.nodes = std::move(start), .memo = setting.ends.memo},
      length_(length),
      stride_(tuning_.first_stride),
      careful_(near) {}

std::optional<PathDetails::Ending> Refinement::ending(const Oracle& oracle) const {
  using enum PathDetails::Ending;
  if (!has_result()) return std::nullopt;
  if (result_.status == Status::not_finite) return undefined;
  if (is_done()) return tolerance;
  if (levels_ >= max_levels || 4 * line_.segments() > max_segments) return resolution;
  if (oracle.measured() + 6 * line_.segments() > setting_.budget) return budget;
  return std::nullopt;
}

bool Refinement::hides_much() const { return careful_ && hidden_ > tuning_.most_hidden * result_.length(); }

// At a loose tolerance a level splits so little that a line among creases can move to and fro through all its levels.
double Refinement::aim() const {
  const double tightened = setting_.tolerance * std::pow(aim_decay, std::max(levels_ - levels_at_first_aim, 0));
  return std::min(setting_.tolerance, std::max(tightened, SolverOptions().tolerance));
}

double Refinement::slip() const { return careful_ ? tuning_.near_slip * aim() : tuning_.rough_slip; }

double Refinement::least_speed() const { return careful_ ? tuning_.near_least_speed : tuning_.rough_least_speed; }

std::vector<bool> Refinement::choose_segments() const {
  std::vector<bool> chosen(needs_.size());
  if (resumes_) return chosen;
  std::vector<Index> order = index_range(0, needs_.size());
  std::ranges::sort(order, std::greater(), [&](Index i) { return std::pair(needs_[i], i); });
  const double allowed = tuning_.splitting_share * aim() * result_.length();
  const double least = tuning_.least_need * needs_.mean();
  double left = needs_.sum();
  double count = 0;
  for (const Index i : order) {
    if (left <= allowed || needs_[i] < least) break;
    chosen[i] = true;
    ++count;
    left -= split_gain * needs_[i];
  }
  if (halved_.balances && count >= tuning_.split_all * static_cast<double>(chosen.size()))
    chosen.assign(chosen.size(), true);
  return chosen;
}

void Refinement::keep_halves(const std::vector<bool>& chosen) {
  std::vector<Index> rows{0};
  std::vector<Index> parents;
  for (Index i = 0; i < std::ssize(chosen); ++i) {
    if (chosen[i]) rows.push_back(2 * i + 1);
    rows.push_back(2 * i + 2);
    parents.insert(parents.end(), chosen[i] ? 2 : 1, i);
  }
  shortfalls_ = Eigen::ArrayXd(shortfalls_(parents));
  split_ = chosen;
  // The first level's steps were taken far from the geodesic.
  if (levels_ == 1) relaxation_.forget();
  relaxation_.split(chosen);
  if (std::ssize(rows) == halved_.nodes.rows() && (halved_.balances || halved_.nodes.cols() == 1)) {
    std::swap(line_.memo, halved_.memo);
    std::swap(line_, halved_);
  } else {
    line_.nodes = halved_.nodes(rows, Eigen::all);
    line_.energies.resize(0);
  }
}

Task<bool> Refinement::measure(Oracle& oracle, Polyline& line) {
  // Away from walls, a grid has seen what the check's gradient would show, and its many segments are rarely all halved.
  const bool is_known =
      &line == &halved_ && setting_.grid != nullptr && !crosses_wall_ && line_.segments() > tuning_.few_segments;
  line.balances = line.nodes.cols() > 1 && !is_known;  // A line in one dimension cannot move.
  line.weights.setOnes(line.balances ? line.segments() : 0);
  line.draft = setting_.draft;
  if (&line != &line_) std::swap(line.memo, line_.memo);
  co_await oracle.measure(line);
  if (&line != &line_) std::swap(line.memo, line_.memo);
  co_return line.energies.allFinite();
}

// False if the metric is not defined on the line.
Task<bool> Refinement::begin_level(Oracle& oracle) {
  if (has_result()) keep_halves(choose_segments());
  ++levels_;
  if (line_.energies.size() == 0 || line_.draft != setting_.draft) {
    const bool defined = co_await measure(oracle, line_);
    if (!defined) co_return false;
  }
  relaxation_.take_up(line_, shortfalls_, least_speed());
  if (trail_.empty()) trail_.push_back(relaxation_.marks(trail_marks));
  co_return true;
}

// On a smooth curve the last halving has left a quarter of the gaps, and among creases half of them.
double Refinement::roughness(const Eigen::ArrayXd& gaps) const {
  double before = 0;
  double after = 0;
  for (Index i = 0, k = 0; i < std::ssize(split_); k += split_[i++] ? 2 : 1) {
    if (!split_[i]) continue;
    before += gaps_[i];
    after += gaps[k] + gaps[k + 1];
  }
  return before > 2 * after ? std::max(4 * after / before - 1, 0.0) : 1;
}

// Along a crease, each split frees the nodes for a small gain, and none of a level's own errors foresees the next. The
// levels' gains are therefore summed as a geometric series.
double Refinement::later_gains(double length) {
  const double gain = (has_result() ? result_.length() : 0) - length;
  const double before = std::exchange(last_gain_, gain);
  if (levels_ < first_extrapolated_level || !(gain > 0 && before > 0)) return 0;
  return gain * std::min(gain / std::max(before - gain, 1e-300), tuning_.longest_series);
}

void Refinement::judge(const Halving& halving, double left, double rounding) {
  const auto& [lengths, gaps, corners, hidden] = halving;
  const Eigen::ArrayXd doubtful = (roughness(gaps) + gaps / (unresolved_gap * lengths).max(1e-300)).min(1) * gaps;
  // A gap holds 4/3 of the first halving's gain. Among creases all halvings give twice that gain: half a gap more.
  const Eigen::ArrayXd quadrature = doubtful / 2 + hidden;
  Eigen::ArrayXd discretization = tuning_.gap_factor * doubtful + corner_factor * corners;
  discretization *= std::max(later_gains(lengths.sum()) / std::max(discretization.sum(), 1e-300), 1.0);
  const double expected = tuning_.expected_factor * relaxation_.expected_gain() * difficulty();
  const double relaxation =
      std::isfinite(expected) ? std::clamp(expected, left, left + tuning_.gap_cap * gaps.sum()) : lengths.sum();
  result_ = {halved_.nodes,
             lengths_of_halves(chords_of(line_), chords_of(halved_)),
             lengths_of_halves(chords_of(line_, true), chords_of(halved_, true)),
             {quadrature.sum() + rounding, relaxation, discretization.sum()}};
  const double room = std::max(result_.length() - setting_.least_length, 0.0);
  if (room < relaxation + discretization.sum()) result_.error = {result_.error.quadrature, room, 0};

  gaps_ = gaps;
  bending_ = (24 * gaps / lengths.max(1e-300)).sqrt().sum();
  hidden_ = hidden.sum();
  const Eigen::ArrayXd gains = relaxation_.local_gains()(Eigen::seq(0, Eigen::last, 2));
  needs_ = quadrature + discretization;
  if (gains.sum() > 0 && std::isfinite(expected)) needs_ += gains * ((relaxation - left) / gains.sum());
}

// The longest half is measured again in float32, and every half is taken to err as much.
Task<double> Refinement::draft_error(Oracle& oracle) {
  if (!halved_.draft) co_return 0;
  Index longest = 0;
  halved_.energies.maxCoeff(&longest);
  Polyline exact{.nodes = halved_.nodes.middleRows(longest, 2)};
  co_await oracle.measure(exact);
  const double error =
      std::abs(chord_sum(exact) - std::sqrt(halved_.energies[longest])) * static_cast<double>(halved_.segments());
  if (!(error <= tuning_.draft_share * setting_.tolerance * chord_sum(halved_))) setting_.draft = false;
  co_return std::isfinite(error) ? error : chord_sum(halved_);
}

Task<bool> Refinement::check(Oracle& oracle, double left, bool smooth) {
  halved_.nodes =
      smooth ? subdivide(line_.nodes, relaxation_.shape(), tuning_) : fill_up(line_.nodes, 2 * line_.segments() + 1);
  const bool defined = co_await measure(oracle, halved_);
  if (!defined) {
    result_ = Geodesic::undefined(line_.nodes);
    needs_ = chords_of(line_);
    co_return false;
  }
  const double rounding = co_await draft_error(oracle);
  relaxation_.look_at(halved_, least_speed());
  const LineShape shape = relaxation_.shape();
  const Halving halving = compare_halves(line_, halved_, shape, setting_.grid);
  judge(halving, left, rounding);
  // A gap counts in full as a shortfall once the segment turns by 180°, at four times the gap of 90°.
  const Eigen::ArrayXd shares = (halving.gaps / (4 * unresolved_gap * halving.lengths).max(1e-300)).min(1);
  const Eigen::ArrayXd shortfalls = shares * halving.gaps / sums_of_pairs(shape.extents).max(1e-30);
  shortfalls_ = shortfalls_.size() == 0 ? shortfalls : shortfalls.max(shortfalls_).eval();
  co_return true;
}

// Chords that got shorter while the line got longer have jumped a ridge. Unless the fallback proves as long, the line
// goes back to it, to be split there.
Task<bool> Refinement::go_back(Oracle& oracle, bool anyway) {
  const Matrix& nodes = fallback_->nodes;
  std::array<Polyline, 2> lines{Polyline{.nodes = nodes, .memo = line_.memo},
                                Polyline{.nodes = fill_up(nodes, 2 * nodes.rows() - 1), .memo = line_.memo}};
  co_await oracle.measure(lines);
  const double length = lengths_of_halves(chords_of(lines[0]), chords_of(lines[1])).sum();
  if (!std::isfinite(length) || (!anyway && result_.length() <= (1 + slip()) * length)) {
    fallback_->upper_bound = std::isfinite(length) ? std::max(length, result_.length()) : HUGE_VAL;
    co_return false;
  }
  Fallback back = *std::exchange(fallback_, std::nullopt);
  careful_ = true;
  resumes_ = false;
  stride_ = tuning_.first_stride;
  line_.nodes = std::move(back.nodes);
  shortfalls_ = std::move(back.shortfalls);
  split_.clear();
  co_await measure(oracle, line_);
  relaxation_.forget();
  const bool defined = co_await check(oracle, chord_sum(line_), false);
  if (defined) needs_ += back.needs;
  co_return defined;
}

RelaxationGoal Refinement::goal(double chords, double length) const {
  // A coarse line is relaxed only until what is left is small beside its other errors.
  double coarseness =
      careful_ ? tuning_.near_first * (length_ - chords) : tuning_.coarse_first * (chords - chord_sum(setting_.ends));
  if (has_result()) coarseness = tuning_.coarse_gaps * gaps_.sum();
  const Index steps = careful_ || levels_ > 1 ? 1 : tuning_.first_steps;
  // With many segments come many steps, whose gains show what is left. A few steps can miss a saddle.
  const double share =
      std::clamp(tuning_.relaxation_share * static_cast<double>(line_.segments()) / tuning_.share_segments,
                 tuning_.relaxation_share, tuning_.most_share);
  return {.left = std::max(share * aim(), coarseness / length),
          .polish = setting_.polish,
          .most = careful_ ? stride_ : 1,
          .budget = setting_.budget - 2 * line_.segments(),
          .steps = crosses_wall_ ? tuning_.sliding_steps : steps,
          .most_steps = setting_.polish < 1 ? setting_.budget : tuning_.node_steps * (line_.segments() + 1)};
}

Task<bool> Refinement::advance(Oracle& oracle) {
  const bool defined = co_await begin_level(oracle);
  if (!defined) {
    result_ = Geodesic::undefined(line_.nodes);
    co_return false;
  }
  const double chords = chord_sum(line_);
  const double length = has_result() ? result_.length() : chords;
  double upper_bound =
      careful_ || length_ > 0 ? (1 + tuning_.rough_slip) * (length_ > 0 ? length_ : chords) : rough_excess * chords;
  if (has_result()) upper_bound = result_.upper_bound();
  Matrix start = line_.nodes;
  crosses_wall_ |= hides_much();
  if (has_result() && needs_.sum() <= tuning_.splitting_share * aim() * length) stays_ = false;
  const bool waits = hides_much() || stays_;
  double left = length;
  if (!waits) left = co_await relaxation_.run(oracle, line_, goal(chords, length));
  const double gain = chords - chord_sum(line_);
  const bool moved = line_.nodes != start;
  const bool checked = co_await check(oracle, left, !waits);
  // A stride that the check bears out is followed by a longer one, on the same segments.
  resumes_ =
      checked && careful_ && !waits && !hides_much() && gain > stride_ * length && length - result_.length() > gain / 2;
  if (resumes_) stride_ *= 2;
  if (moved && (!fallback_ || upper_bound < fallback_->upper_bound))
    fallback_ = {std::move(start), upper_bound, needs_, shortfalls_};
  const bool moved_too_soon = levels_ == 1 && hides_much();
  if (fallback_ && (moved_too_soon || !(result_.length() <= (1 + slip()) * fallback_->upper_bound)))
    co_await go_back(oracle, moved_too_soon);
  if (result_.status != Status::not_finite) trail_.push_back(relaxation_.marks(trail_marks));
  co_return true;
}

}  // namespace geodesica

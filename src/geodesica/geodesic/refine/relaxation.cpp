#include "geodesica/geodesic/refine/relaxation.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "geodesica/core/indices.h"

namespace geodesica {
namespace {

/// A step must gain this share of what its slope promises (Nocedal and Wright, section 3.1).
constexpr double sufficient_gain = 1e-4;
/// Polishing ends after this many steps: at a crease, gains never get as small as it asks.
constexpr Index most_polishing_steps = 50;
/// Of the logarithms of a line's speeds. More comes from a wall, which has rules of its own.
constexpr float widest_spread = 1.5F;
constexpr float tiny = 1e-12F;

/// What later steps will gain, from the `values` after each step so far. If the last third of the steps gained r times
/// what the third before them did, a geometric series leaves r / (1 − r) times their gain.
double remaining_gain(const std::vector<double>& values, const Tuning& tuning) {
  const auto third = [](Index steps) { return ceil_div(steps, 3); };
  const Index last = std::ssize(values) - 1;
  const Index middle = last - third(last);
  const Index first = middle - third(middle);
  const double recent = values[middle] - values[last];
  const double previous = values[first] - values[middle];
  if (first == middle) return recent;
  return recent *
         std::clamp(recent / std::max(previous - recent, 1e-300), tuning.shortest_series, tuning.longest_series);
}

}  // namespace

Relaxation::Relaxation(const ConstantMetric& mean, const Tuning& tuning)
    : mean_(mean),
      tuning_(tuning),
      history_(tuning.history, tuning.first_scale, tuning.least_scale, tuning.most_scale) {}

void Relaxation::evaluate_first(const Polyline& line, double least_speed) {
  const Index segments = line.segments();
  const auto scaled = (line.nodes.bottomRows(segments) - line.nodes.topRows(segments)) * mean_.scales().asDiagonal();
  if (extent_unit_ == 0) {
    extent_unit_ = std::max(scaled.cwiseAbs().maxCoeff() * static_cast<double>(segments), 1e-300);
    length_unit_ = std::max(chord_sum(line), 1e-300);
  }
  changes_ = (scaled * (1 / extent_unit_)).cast<float>();
  mean_.root().apply(changes_, now_.steps);
  springs_.resize(0);
  evaluate(line, now_);
  least_speed_ = static_cast<float>(least_speed);
  factor_preconditioner();
  const Eigen::ArrayXf logs = ((now_.chords + tiny) / (now_.extents + tiny)).log();
  spread_ = std::min(std::sqrt((logs - logs.mean()).square().mean()), widest_spread);
}

void Relaxation::take_up(const Polyline& line, const Eigen::ArrayXd& shortfalls, double least_speed) {
  evaluate_first(line, least_speed);
  first_extents_ = now_.extents;
  springs_ = static_cast<float>(tuning_.spacing) * stiffness_;
  // A segment that grows by its own extent can hide about its shortfall again.
  if (shortfalls.size() > 0)
    springs_ += (tuning_.shortfall_stiffness / length_unit_ * shortfalls).cast<float>() /
                (now_.extents + 1e-7F * now_.extents.mean());
  values_.assign(1, now_.value);
  curves_down_ = false;
  find_direction();
}

void Relaxation::look_at(const Polyline& line, double least_speed) {
  evaluate_first(line, least_speed);
  direction_ = now_.gradient;
  precondition(direction_);
  slope_ = -std::max(history_.scale(), tuning_.least_trusted) * std::abs(fitting::dot(now_.gradient, direction_));
}

// A step is interpolated, which bends the line only at the old nodes; so those alone feel the change.
void Relaxation::split(const std::vector<bool>& chosen) {
  const Index inner = std::ssize(chosen) - 1 + std::ranges::count(chosen, true);
  history_.rewrite([&](FloatMatrix& step, FloatMatrix& change) {
    FloatMatrix moves = FloatMatrix::Zero(inner, step.cols());
    FloatMatrix loads = moves;
    for (Index i = 0, row = -1; i < step.rows(); ++i) {
      row += chosen[i] ? 2 : 1;
      moves.row(row) = step.row(i);
      loads.row(row) = change.row(i);
      if (chosen[i]) moves.row(row - 1) += step.row(i) / 2;
      if (chosen[i + 1]) moves.row(row + 1) += step.row(i) / 2;
    }
    step = std::move(moves);
    change = std::move(loads);
  });
}

void Relaxation::evaluate(const Polyline& line, State& state) {
  const Index inner = line.segments() - 1;
  state.extents = state.steps.rowwise().norm();
  state.chords.resize(line.segments());
  state.value = 0;
  for (Index i = 0; i <= inner; ++i) {
    const double chord = std::sqrt(line.energies[i]) / length_unit_;
    state.chords[i] = static_cast<float>(chord);
    state.value += chord;
  }
  if (line.weights.size() == 0) {
    state.gradient.setZero(inner, mean_.dim());
    return;
  }
  scratch_ = (line.gradient.middleRows(1, inner).array().rowwise() / mean_.scales().array() *
              (extent_unit_ / length_unit_ / 2))
                 .cast<float>();
  mean_.inverse_root().apply(scratch_, state.gradient);
  if (springs_.size() > 0) add_springs(state);
}

// ½·Σ spring·(extent − ρ·first extent)², with the best ρ. It is 0 while the nodes keep their relative spacing.
void Relaxation::add_springs(State& state) const {
  const float ratio =
      (springs_ * first_extents_ * state.extents).sum() / ((springs_ * first_extents_.square()).sum() + tiny);
  const Index inner = state.gradient.rows();
  float before = 0;
  for (Index i = 0; i <= inner; ++i) {
    const float stretch = state.extents[i] - ratio * first_extents_[i];
    state.value += springs_[i] * stretch * stretch / 2;
    const float pull = springs_[i] * stretch / (state.extents[i] + tiny);
    if (i > 0) state.gradient.row(i - 1) += before * state.steps.row(i - 1) - pull * state.steps.row(i);
    before = pull;
  }
}

// The Hessian of a chain of springs of the stiffness speed / extent. A segment's chord gives only the speed along it.
// The speed across it is guessed to be near the whole line's, and not below that: a shortest
// path runs along the directions that cost least.
void Relaxation::factor_preconditioner() {
  const float usual = now_.chords.sum() / now_.extents.sum();
  const auto spans = now_.extents + 1e-7F * now_.extents.mean();
  stiffness_ =
      (usual * (now_.chords / spans / usual).pow(static_cast<float>(tuning_.speed_power))).max(least_speed_ * usual) /
      spans;
  inverse_pivots_.resize(stiffness_.size() - 1);
  // What the chain before a node resists with. This form of the pivots has no difference that could cancel.
  float held = stiffness_[0];
  for (Index i = 0; i < inverse_pivots_.size(); ++i) {
    inverse_pivots_[i] = 1 / (held + stiffness_[i + 1]);
    held *= stiffness_[i + 1] * inverse_pivots_[i];
  }
}

void Relaxation::precondition(FloatMatrix& gradient) const {
  FloatMatrix& x = gradient;
  const Index last = x.rows() - 1;
  for (Index i = 1; i <= last; ++i) x.row(i) += stiffness_[i] * inverse_pivots_[i - 1] * x.row(i - 1);
  x.row(last) *= inverse_pivots_[last];
  for (Index i = last - 1; i >= 0; --i) x.row(i) = (x.row(i) + stiffness_[i + 1] * x.row(i + 1)) * inverse_pivots_[i];
}

void Relaxation::find_direction() {
  history_.descend(now_.gradient, direction_, [this](FloatMatrix& rows) { precondition(rows); });
  slope_ = -std::abs(fitting::dot(now_.gradient, direction_));
}

// No segment changes by much more than its own extent, so that no node leaps over a ridge. A segment of next to no
// extent does not hold the others back.
float Relaxation::trusted_share() {
  const Index inner = direction_.rows();
  changes_.resize(inner + 1, direction_.cols());
  changes_.topRows(inner) = direction_;
  changes_.row(inner).setZero();
  changes_.bottomRows(inner) -= direction_;
  const float excess =
      (changes_.rowwise().squaredNorm().array() / (now_.extents + 0.03F * now_.extents.mean()).square()).maxCoeff();
  return std::min(1.0F, static_cast<float>(tuning_.trust) / std::sqrt(excess));
}

// False if no step down gains anything that counts: the line rests on a crease, or rounding hides the rest.
Task<bool> Relaxation::search_line(Oracle& oracle, Polyline& line, double least_gain) {
  float share = trusted_share();
  mean_.inverse_root().apply(direction_, moves_);
  trial_line_.weights = line.weights;
  trial_line_.draft = line.draft;
  trial_line_.balances = true;
  for (;;) {
    trial_line_.nodes = line.nodes;
    trial_line_.nodes.middleRows(1, moves_.rows()).array() +=
        (moves_.cast<double>().array() * (share * extent_unit_)).rowwise() / mean_.scales().array();
    std::swap(trial_line_.memo, line.memo);
    co_await oracle.measure(trial_line_);
    std::swap(trial_line_.memo, line.memo);
    trial_.steps = now_.steps + share * changes_;
    evaluate(trial_line_, trial_);
    const bool finite = std::isfinite(fitting::dot(trial_.gradient, trial_.gradient));
    const double gain = finite ? now_.value - trial_.value : std::nan("");
    if (gain > -sufficient_gain * share * slope_) break;
    if (!(-share * slope_ >= least_gain)) co_return false;
    const double vertex = share * slope_ / (2 * (gain + share * slope_));  // Of the parabola through what is known.
    share *= static_cast<float>(std::isfinite(vertex) ? std::clamp(vertex, 0.1, 0.5) : 0.25);
  }
  std::swap(trial_line_.memo, line.memo);
  std::swap(trial_line_, line);
  std::swap(trial_, now_);
  direction_ *= share;
  co_return true;
}

Task<double> Relaxation::run(Oracle& oracle, Polyline& line, RelaxationGoal goal) {
  if (line.weights.size() == 0 || now_.value == 0) co_return 0;
  for (;;) {
    const double value = now_.value;
    if (!std::isfinite(slope_)) co_return value* length_unit_;
    const Index taken = std::ssize(values_) - 1;
    const double left = std::min(
        difficulty() * (tuning_.series_factor * remaining_gain(values_, tuning_) -
                        tuning_.slope_factor * slope_ * std::max(1.0, tuning_.least_trusted / history_.scale())),
        value);
    const double last_gain = taken > 0 ? values_[taken - 1] - value : 0;
    const bool polished = taken >= most_polishing_steps || std::max(-slope_, last_gain) <= 2 * goal.polish * value;
    // A line that is a geodesic already has no steps to take.
    const bool tried = taken >= goal.steps || left <= 0.01 * goal.left * value;
    if ((left <= goal.left * value && polished && tried && !curves_down_) || oracle.measured() >= goal.budget ||
        taken >= goal.most_steps)
      co_return left* length_unit_;
    if (values_[0] - value > goal.most * values_[0]) co_return std::max(left, values_[0] - value) * length_unit_;

    const bool moved = co_await search_line(oracle, line, std::min(goal.left / 20, goal.polish / 4) * value);
    if (!moved) co_return std::min(left, goal.left * value) * length_unit_;
    values_.push_back(now_.value);
    factor_preconditioner();
    scratch_ = now_.gradient - trial_.gradient;
    // Beside a saddle the gains are small but growing.
    curves_down_ = !history_.add(direction_, scratch_, [this](FloatMatrix& rows) { precondition(rows); }) &&
                   value - now_.value > 1e-3 * goal.left * value;
    find_direction();
  }
}

double Relaxation::difficulty() const { return std::exp(tuning_.spread_factor * spread_); }

Eigen::ArrayXd Relaxation::local_gains() const {
  const Index inner = now_.gradient.rows();
  return (now_.gradient.rowwise().squaredNorm().array() / (stiffness_.head(inner) + stiffness_.tail(inner)))
             .cast<double>() *
         (length_unit_ / 2);
}

LineShape Relaxation::shape() const {
  const Index segments = now_.steps.rows();
  LineShape shape{now_.extents.cast<double>(), Eigen::ArrayXd::Zero(segments + 1)};
  for (Index i = 1; i < segments; ++i) {
    if (!(now_.extents[i - 1] > tiny && now_.extents[i] > tiny)) continue;
    shape.turns[i] =
        (now_.steps.row(i) * (1 / now_.extents[i]) - now_.steps.row(i - 1) * (1 / now_.extents[i - 1])).norm();
  }
  return shape;
}

FloatMatrix Relaxation::marks(Index count) const {
  FloatMatrix marks(count, now_.steps.cols());
  Eigen::RowVectorXf node = Eigen::RowVectorXf::Zero(marks.cols());
  const float stride = now_.extents.sum() / static_cast<float>(count + 1);
  float ahead = 0;
  for (Index k = 0, i = 0; k < count; ++k) {
    for (ahead += stride; ahead > now_.extents[i] && i + 1 < now_.extents.size(); ahead -= now_.extents[i++])
      node += now_.steps.row(i);
    marks.row(k) = node + ahead / (now_.extents[i] + tiny) * now_.steps.row(i);
  }
  return marks * static_cast<float>(extent_unit_);
}

}  // namespace geodesica

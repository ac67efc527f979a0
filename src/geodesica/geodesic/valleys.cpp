#include "geodesica/geodesic/valleys.h"

#include <algorithm>
#include <cmath>

namespace geodesica {
namespace {

using Ending = PathDetails::Ending;

Geodesic result_of(const Valley& valley) {
  Geodesic path = valley.line.result();
  path.details.route = valley.start.route;
  return path;
}

}  // namespace

Task<bool> is_blocked(Oracle& oracle, const SolverContext& context, const Matrix& nodes) {
  bool blocked = false;
  const std::function<void()> check = [&] { blocked = context.is_blocked(nodes); };
  if (context.hints().keep_outs) co_await oracle.run(check);
  co_return blocked;
}

void Valleys::clear() {
  cleared_ = starts_tried();
  best_ = nullptr;
  miss_ = 0;
  valleys_.clear();
}

// A line whose chords pass a keep-out may still enter it between its nodes, and then starts again with more of them.
Task<bool> Valleys::check_keep_outs(Oracle& oracle, Valley& valley) {
  const Geodesic& line = valley.line.result();
  const bool blocked = co_await is_blocked(oracle, context_, line.nodes);
  valley.blocked_levels = blocked ? valley.blocked_levels + 1 : 0;
  valley.dropped = blocked && (valley.blocked_levels >= tuning_.blocked_levels || valley.line.ending(oracle));
  if (valley.dropped && valley.blocked_levels < tuning_.blocked_levels && valley.line.is_done()) {
    PathStart finer{line.nodes, valley.start.route, true};
    add(std::move(finer)).blocked_levels = valley.blocked_levels;
  }
  co_return blocked;
}

Task<bool> Valleys::refine(Oracle& oracle, std::function<bool()> stops) {
  while (Valley* const valley = most_promising(oracle)) {
    const Index before = oracle.measured();
    co_await valley->line.advance(oracle);
    valley->passes += oracle.measured() - before;
    if (valley->line.is_done() && valley->start.length > 0)
      miss_ = std::max(miss_, std::abs(valley->line.result().length() / valley->start.length - 1));
    const bool blocked = co_await check_keep_outs(oracle, *valley);
    if (!blocked) valley->dropped = has_merged(*valley) || is_hopeless(*valley, oracle);
    choose_best();
    if (best_ == valley) show_(result_of(*valley));
    if (stops()) break;
  }
  co_return true;
}

// A start's estimate may overstate by as much as those before it proved wrong.
double Valleys::lower_bound(const Valley& valley) const {
  if (valley.line.has_result()) return valley.line.result().lower_bound();
  return valley.start.length / (1 + valley.start.margin + miss_) * (1 - setting_.tolerance);
}

Valley* Valleys::most_promising(const Oracle& oracle) {
  double bar = HUGE_VAL;
  if (best_ != nullptr && best_->line.is_done())
    bar = best_->line.result().upper_bound() - setting_.tolerance * best_length();
  Valley* chosen = nullptr;
  for (Valley& valley : valleys_) {
    if (valley.dropped || valley.line.ending(oracle) || (best_ != nullptr && oracle.measured() >= setting_.budget))
      continue;
    if (const double bound = lower_bound(valley); !(bound >= bar)) std::tie(bar, chosen) = std::pair(bound, &valley);
  }
  return chosen;
}

// A line that has not met the tolerance may still hide a ridge, and counts with its whole error.
void Valleys::choose_best() {
  best_ = nullptr;
  double least = HUGE_VAL;
  for (const Valley& valley : valleys_) {
    if (!valley.counts()) continue;
    const Geodesic& line = valley.line.result();
    const double rank = line.upper_bound() + (valley.line.is_done() ? 0 : line.error.total());
    if (rank < least) std::tie(least, best_) = std::pair(rank, &valley);
  }
}

Index Valleys::starts_tried() const {
  return cleared_ + std::ranges::count_if(valleys_, [](const Valley& valley) { return valley.line.has_result(); });
}

// Whether a line has come much nearer to where another one is, or has been, than it began.
bool Valleys::has_merged(const Valley& valley) const {
  const std::vector<FloatMatrix>& trail = valley.line.trail();
  if (!valley.may_merge || trail.size() < 2 || valley.line.is_done()) return false;
  const auto gap = [](const FloatMatrix& a, const FloatMatrix& b) { return (a - b).rowwise().norm().maxCoeff(); };
  return std::ranges::any_of(valleys_, [&](const Valley& other) {
    if (&other == &valley || !other.counts() || other.line.trail().size() < 2 ||
        !std::isfinite(other.line.result().length()))
      return false;
    if (!other.line.is_done() && other.line.result().upper_bound() > valley.line.result().upper_bound()) return false;
    const double near = tuning_.merged_share * gap(trail[0], other.line.trail().back());
    // Where a line has been tells where this one would go, unless it has crept on by chance from there.
    const bool strays = context_.has_grid() || (other.line.levels() > tuning_.usual_levels && other.line.is_careful());
    const auto passed = std::span(other.line.trail()).subspan(strays ? other.line.trail().size() - 1 : 1);
    return std::ranges::any_of(passed, [&](const FloatMatrix& marks) { return gap(trail.back(), marks) < near; });
  });
}

// Whether a line is still longer than a finished path, after many times the passes which that took or all its
// levels. Beside a steep wall it can move to and fro for ever, and its lower bound then says nothing.
bool Valleys::is_hopeless(const Valley& valley, const Oracle& oracle) const {
  if (best_ == nullptr || !best_->line.is_done() || valley.line.is_done()) return false;
  const bool costly = static_cast<double>(valley.passes) > valley.patience * static_cast<double>(best_->passes);
  return valley.line.result().length() > best_length() && (costly || valley.line.ending(oracle) == Ending::resolution);
}

Geodesic Valleys::conclude(const Oracle& oracle) const {
  const Status failure = is_shut_out() ? Status::not_found : Status::not_finite;
  Geodesic path = best_ != nullptr ? result_of(*best_) : Geodesic::undefined(setting_.ends.nodes, failure);
  path.details.starts = starts_tried();
  if (best_ == nullptr) return path;
  for (const Valley& valley : valleys_) {
    if (!valley.counts() || is_hopeless(valley, oracle)) continue;
    if (const double undercut = path.lower_bound() - lower_bound(valley); undercut > 0)
      path.error.relaxation += undercut;
  }
  if (path.meets(setting_.tolerance)) {
    path.status = Status::converged;
  } else {
    path.details.ending = best_->line.ending(oracle) == Ending::resolution ? Ending::resolution : Ending::budget;
  }
  return path;
}

}  // namespace geodesica

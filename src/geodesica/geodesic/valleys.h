#pragma once

#include <deque>

#include "geodesica/geodesic/refine/refinement.h"
#include "geodesica/geodesic/starts/starts.h"

namespace geodesica {

/// A start, and what has become of it.
struct Valley {
  Valley(RefinementSetting& setting, PathStart first)
      : start(std::move(first)),
        line(setting, std::move(start.nodes), start.near, start.length),
        patience(setting.tuning.patience) {}

  /// Whether its line could be the answer.
  [[nodiscard]] bool counts() const { return line.has_result() && !dropped && blocked_levels == 0; }

  PathStart start;
  Refinement line;
  Index passes = 0;
  double patience;  ///< If it is still the longer after this many times the passes of the best path, it is dropped.
  bool may_merge = true;
  Index blocked_levels = 0;  ///< The last ones in a row, on which it has entered a keep-out.
  bool dropped = false;      ///< Whether it has run into another one, or is hopeless.
};

/// Branch and bound over the valleys of one pair: the line with the least lower bound is refined, until none could
/// undercut the best path by more than the tolerance.
class Valleys {
 public:
  /// `show` is given each new best path. The context and the setting must outlive this.
  Valleys(const SolverContext& context, RefinementSetting& setting, std::function<void(const Geodesic&)> show)
      : context_(context), tuning_(context.tuning()), setting_(setting), show_(std::move(show)) {}

  Valley& add(PathStart start) { return valleys_.emplace_back(setting_, std::move(start)); }
  /// Drops them all, but goes on counting their starts.
  void clear();
  /// Until it is done, or `stops` says so after a level.
  Task<bool> refine(Oracle& oracle, std::function<bool()> stops);
  /// To be called if the tolerance has changed.
  void choose_best();

  [[nodiscard]] const std::deque<Valley>& all() const { return valleys_; }
  /// Null if no line could be the answer.
  [[nodiscard]] const Refinement* best() const { return best_ != nullptr ? &best_->line : nullptr; }
  [[nodiscard]] double best_length() const { return best_ != nullptr ? best_->line.result().length() : HUGE_VAL; }
  /// Whether all lines so far have ended in a keep-out.
  [[nodiscard]] bool is_shut_out() const { return best_ == nullptr && context_.hints().keep_outs; }
  [[nodiscard]] Geodesic conclude(const Oracle& oracle) const;

 private:
  Task<bool> check_keep_outs(Oracle& oracle, Valley& valley);
  [[nodiscard]] double lower_bound(const Valley& valley) const;
  [[nodiscard]] Valley* most_promising(const Oracle& oracle);
  [[nodiscard]] Index starts_tried() const;
  [[nodiscard]] bool has_merged(const Valley& valley) const;
  [[nodiscard]] bool is_hopeless(const Valley& valley, const Oracle& oracle) const;

  const SolverContext& context_;
  const Tuning& tuning_;
  RefinementSetting& setting_;
  std::function<void(const Geodesic&)> show_;
  std::deque<Valley> valleys_;
  const Valley* best_ = nullptr;
  Index cleared_ = 0;  ///< The starts that `clear` has dropped.
  double miss_ = 0;    ///< The largest share by which the estimate of a start has proved wrong.
};

/// Whether a line enters a keep-out.
Task<bool> is_blocked(Oracle& oracle, const SolverContext& context, const Matrix& nodes);

}  // namespace geodesica

#pragma once

#include <bitset>

#include "geodesica/counterfactual/ask.h"
#include "geodesica/counterfactual/profile.h"

namespace geodesica::counterfactual {

using Cells = std::vector<double>;
using ColumnSet = std::bitset<max_columns>;

/// What holds for all rows: the user's limits, and the table's laws.
struct Rules {
  /// Throws InputError for limits that do not fit their columns. The laws are still to be added.
  Rules(const Profile& table, const CounterfactualOptions& options);

  struct Limit {
    bool may_rise = true;
    bool may_fall = true;
    double low = -HUGE_VAL;
    double high = HUGE_VAL;
    std::vector<double> categories;  ///< Those that are allowed, from the most frequent.
  };

  const Profile& profile;
  std::vector<Limit> limits;
  std::vector<Law> laws;
};

/// What one row may become.
class Freedom {
 public:
  Freedom(const Rules& rules, Cells origin);

  [[nodiscard]] const Profile& profile() const { return rules_.profile; }
  [[nodiscard]] const Cells& origin() const { return origin_; }
  /// The nearest row within the limits; empty if they contradict each other.
  [[nodiscard]] const Cells& home() const { return home_; }
  /// Values that cover what the column may hold; none if it cannot change.
  [[nodiscard]] const std::vector<double>& trials(Index column) const { return trials_[column]; }
  /// The allowed value nearest to `value`, with `side` as in `ColumnProfile::snap`.
  [[nodiscard]] double allowed(Index column, double value, int side = 0) const;
  [[nodiscard]] ColumnSet changes(const Cells& row) const;

  /// The laws that a row misses by more than the origin does.
  [[nodiscard]] std::vector<const Law*> broken(const Cells& row) const;
  /// Up to three rows that keep all laws, in which columns that are not `held` follow; or else the row itself.
  [[nodiscard]] std::vector<Cells> mended(const Cells& row, ColumnSet held) const;

 private:
  [[nodiscard]] double miss(size_t law, const Cells& row) const;
  [[nodiscard]] size_t next_broken(const Cells& row, size_t first) const;
  /// Values of the column at which the law holds; for numbers, the nearest.
  [[nodiscard]] std::vector<double> solve(size_t law, Cells& row, Index column) const;
  void mend(Cells& row, ColumnSet held, int& budget, std::vector<Cells>& found) const;

  const Rules& rules_;
  Cells origin_;
  Cells home_;
  Cells low_;
  Cells high_;
  std::vector<std::vector<double>> trials_;
  std::vector<double> own_misses_;
  std::vector<ColumnSet> law_columns_;
};

}  // namespace geodesica::counterfactual

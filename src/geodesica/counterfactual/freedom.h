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

/// A row, with what is known of each law for it.
struct Checked {
  Cells cells;
  std::vector<double> sums;    ///< Of the terms of each law, up to the last that has any.
  std::vector<char> in_doubt;  ///< Whether the law may be broken.
};

/// What a row may cost at most: its distance from the origin, plus a price for each changed column.
struct Allowance {
  double cost = HUGE_VAL;
  double change_price = 0;
  int steps = 24;  ///< The changes that may be tried in all.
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
  [[nodiscard]] Checked checked(const Cells& row) const;
  /// Up to three rows that keep all laws, in which columns that are not `held` follow. It is quicker the fewer cells of
  /// the `row` differ from those of `near`.
  [[nodiscard]] std::vector<Cells> mended(const Checked& near, const Cells& row, ColumnSet held,
                                          const Allowance& allowance = {}) const;

 private:
  /// What `mend` carries from step to step.
  struct Mending {
    Allowance allowance;
    std::vector<Cells> found;
  };

  [[nodiscard]] double excess(size_t law, double miss) const;
  void change(Checked& row, Index column, double value) const;
  /// Clears the doubts of the laws that hold, up to one that does not; gives that, or the number of laws.
  size_t next_broken(Checked& row, size_t first) const;
  /// Values of the column at which the law holds, within `reach` of its origin; for numbers, the nearest. `sum` is that
  /// of the law's terms.
  [[nodiscard]] std::vector<double> solve(size_t law, double sum, Cells& row, Index column, double reach) const;
  void mend(Mending& mending, Checked& known, ColumnSet held) const;

  const Rules& rules_;
  Cells origin_;
  Cells home_;
  Cells low_;
  Cells high_;
  std::vector<std::vector<double>> trials_;
  std::vector<std::vector<size_t>> column_laws_;  ///< Those that read each column.
  std::vector<double> own_misses_;
  Checked checked_origin_;
};

}  // namespace geodesica::counterfactual

#pragma once

#include "geodesica/counterfactual/decision.h"

namespace geodesica::counterfactual {

/// Finds the rows of a table that can get no probability. A classifier may refuse a whole batch for one empty cell, so
/// it first gets such a row alone. Once it has answered, it gets all rows that lack only what answered rows lacked.
class RowFaults {
 public:
  /// The arguments must outlive it.
  RowFaults(const Space& space, const Decision& decision, const Matrix& rows);

  /// Names the cell that is at fault; empty if there is none.
  [[nodiscard]] std::string of(Index row);

 private:
  [[nodiscard]] bool is_answered(Index row);

  const Decision& decision_;
  const Matrix& rows_;
  io::Schema schema_;
  Eigen::Array<bool, 1, Eigen::Dynamic> dispensable_;  ///< The columns that an answered row has lacked.
  Eigen::ArrayX<bool> sound_;                          ///< The rows that are known to have no fault.
};

}  // namespace geodesica::counterfactual

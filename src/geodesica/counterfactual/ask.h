#pragma once

#include <algorithm>
#include <cmath>

#include "geodesica/counterfactual/counterfactual.h"
#include "geodesica/latent/data_summary.h"
#include "geodesica/tabular/columns.h"

namespace geodesica::counterfactual {

using latent::schema_of_table;
using tabular::max_columns;

/// Calls the classifier, and throws InputError unless it gives probabilities. A call cannot be cut short, so under a
/// time limit each gets as many rows as took a quarter of the time that is left.
[[nodiscard]] Vector ask(const RowScores& decision, const Matrix& rows, const std::vector<Index>& sources,
                         bool allows_nan = false);

/// Keeps a row from passing `level` unless the classifier's own rule accepts it too. A level under 0.5 asks for less
/// than any such rule, and is left alone.
[[nodiscard]] Decision with_verdict(const Decision& decision, double level);
/// After a search with that, gives each step its true probability.
void restore_probabilities(const Decision& decision, std::span<Counterfactual> results);

/// The probability that a changed row must reach to count as above `level`. The margin covers float32's rounding in
/// another runtime.
[[nodiscard]] inline double with_margin(double level) { return level + 1e-4 * std::min(level, 1 - level); }

[[nodiscard]] inline double log_odds(double probability) {
  return std::log(std::max(probability, 1e-30)) - std::log(std::max(1 - probability, 1e-16));
}

/// `options.count` results for each row, as they are if the time is up at once. Throws InputError for options out of
/// range, and unless the rows are `of_table`, for those that only a table has.
[[nodiscard]] std::vector<Counterfactual> unanswered(const Matrix& rows, const CounterfactualOptions& options,
                                                     bool of_table);

/// Rows with a 0 or 1 for each category.
[[nodiscard]] Matrix data_values(const Space& space, const Matrix& rows);
/// The same in the decoder's units, where white is 1 for a Bernoulli decoder.
[[nodiscard]] FloatMatrix network_values(const Space& space, const Matrix& rows);

}  // namespace geodesica::counterfactual

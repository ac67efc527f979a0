#pragma once

#include <cmath>

#include "geodesica/counterfactual/decision.h"

// The least that must change for a classifier to decide otherwise. docs/counterfactuals.md has the method.

namespace geodesica {

/// Columns are given by their names, or by their numbers from 1.
struct CounterfactualOptions {
  struct Range {
    std::string column;
    double low = -HUGE_VAL;  ///< An infinite end stands for that of the data.
    double high = HUGE_VAL;
    std::vector<std::string> categories;  ///< Those that are allowed, in a column of categories.
  };

  /// A row is accepted if the target's probability is above this.
  double probability = 0.5;
  /// Its time limit and progress hold for all searches; its tolerance and start only for latent paths.
  SolverOptions solver;

  // These are for tables.
  std::vector<std::string> fixed;
  std::vector<std::string> rising;
  std::vector<std::string> falling;
  std::vector<Range> ranges;
  Index count = 1;  ///< Of answers for each row. No answer changes all the columns that a better one does.
  bool ignore_laws = false;

  /// For other data: the rows in an answer's `steps`.
  Index frames = 8;
};

struct Counterfactual {
  /// The name of the status, or "not_found" if the search ended in time without an answer.
  [[nodiscard]] std::string_view outcome() const {
    return found || status == Status::time_limit || status == Status::not_finite ? to_string(status) : "not_found";
  }

  Index row = 0;       ///< Among the given ones.
  bool found = false;  ///< Whether the classifier has accepted the last of `steps`.
  Status status = Status::converged;
  Matrix steps;          ///< Rows, from the given one to the answer. Without an answer, only the given one.
  Vector probabilities;  ///< At each step; NaN if the time was up before.
  double distance = std::nan("");
  Index changes = 0;      ///< The columns or values that differ.
  Index broken_laws = 0;  ///< Not 0 only if no answer was found that keeps all laws of the table.
  std::string fault;      ///< With the status `not_finite`, it names the cell of the given row that is to blame.
  Path path;              ///< In the latent space; empty for a table.
};

/// From one to `options.count` results for each of `rows`, the best first. Rows are as a `Decision` takes them. One
/// that is accepted already is its own answer.
[[nodiscard]] std::vector<Counterfactual> counterfactuals(const Space& space, const AmbientMetric& metric,
                                                          const Matrix& rows, const Decision& decision,
                                                          const CounterfactualOptions& options = {});

/// For each latent point in `from`, the shortest path to a point that is accepted. `classifier` is given latent points,
/// and each result has those as its `steps`. Only the options' probability, solver and frames count.
[[nodiscard]] std::vector<Counterfactual> paths_to_class(const MetricManifold& manifold, const Matrix& codes,
                                                         const Matrix& from, const Decision& classifier,
                                                         const CounterfactualOptions& options = {});

/// A decision on the space's rows as one on its latent points.
[[nodiscard]] Decision after_decoding(const Space& space, const Decision& decision);

}  // namespace geodesica

#pragma once

#include <functional>
#include <span>
#include <string>

#include "geodesica/core/random.h"
#include "geodesica/net/graph/graph.h"
#include "geodesica/net/training_options.h"

namespace geodesica {

namespace net {

struct Batch {
  std::span<const Index> rows;
  Index number;
  double done;    ///< The share of training that has passed.
  double rate;    ///< The learning rate.
  Random random;  ///< This batch's own.
};

/// A model, as the training loop sees it.
struct Lesson {
  Values parameters;
  std::vector<std::span<float>> optimizer_state;
  /// Whatever tells this model and its data from others, beside the options and the first weights.
  std::string identity;
  /// Each gives the mean loss. Without `assess`, no rows are held out.
  std::function<double(const Batch&)> learn;
  std::function<double(std::span<const Index> rows)> assess;
  /// Before this share of training, the loss that is lowered is not yet the one that is assessed, so no run ends early.
  double warm_up = 0;
  /// Whether the first weights are a fit of their own, which training has to beat.
  bool starts_fitted = false;
  /// Whether a moving average of the weights is assessed and kept. A run that stops early then lacks the steps' noise.
  bool averages = false;
  bool tops_up = false;  ///< As for `split_rows`.
};

/// The options with each 0 replaced. The epochs make ten passes, but no fewer than `least_steps` and about twice as
/// many at most.
[[nodiscard]] TrainingOptions with_defaults(TrainingOptions options, Index rows, Index batch, double rate,
                                            Index least_steps);

/// The rows to train on, and those that a lesson which assesses holds out. If their share is too few, there are none;
/// or with `tops_up` an eighth of all, or up to a quarter of very few, but no more than the usual least number.
[[nodiscard]] std::pair<std::vector<Index>, std::vector<Index>> split_rows(Index rows, const TrainingOptions& options,
                                                                           bool tops_up = false);

/// Runs a lesson on shuffled batches, and leaves the best weights in its parameters. `options` has no 0 left.
/// Throws InputError if the loss stops being finite.
TrainingReport train(const Lesson& lesson, Index rows, const TrainingOptions& options);

}  // namespace net
}  // namespace geodesica

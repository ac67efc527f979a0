#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "geodesica/core/random.h"
#include "geodesica/net/graph.h"

namespace geodesica {

/// A 0 stands for the model's own choice.
struct TrainingOptions {
  Index epochs = 0;
  Index batch = 0;
  double learning_rate = 0;  ///< The peak of the schedule.
  /// The share of the rows, but at most 4,096, that is held out to choose the best weights and to stop early.
  double validation = 0.05;
  std::uint64_t seed = 0;
  /// A folder for the state of the run. A run with the same data and options goes on from there, to the same bytes.
  std::filesystem::path checkpoint;
  /// Called after each step, with the recent loss. To stop, throw from it: the checkpoint is then brought up to date.
  std::function<void(Index step, Index steps, double loss)> progress;
};

struct TrainingReport {
  Index steps = 0;  ///< Fewer than `planned_steps` if the held-out loss stopped falling.
  Index planned_steps = 0;
  Index resumed_at = 0;
  double epochs = 0;
  double loss = 0;             ///< Of the last batches.
  double validation_loss = 0;  ///< Of the weights that were kept; NaN if no rows were held out.
};

/// Throws InputError for options out of range.
void validate(const TrainingOptions& options);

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
  /// Before this share of training the loss is still changing its meaning, so it is not assessed.
  double warm_up = 0;
  /// Whether the first weights are a fit of their own, which training has to beat.
  bool starts_fitted = false;
};

/// The options with each 0 replaced. The epochs make ten passes, but no fewer than `least_steps` and about twice as
/// many at most.
[[nodiscard]] TrainingOptions with_defaults(TrainingOptions options, Index rows, Index batch, double rate,
                                            Index least_steps);

/// Runs a lesson on shuffled batches, and leaves the best weights in its parameters. `options` has no 0 left.
/// Throws InputError if the loss stops being finite.
TrainingReport train(const Lesson& lesson, Index rows, const TrainingOptions& options);

}  // namespace net
}  // namespace geodesica

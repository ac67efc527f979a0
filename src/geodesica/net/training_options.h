#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>

#include "geodesica/core/array.h"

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
  /// Remove it once the result is stored.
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

}  // namespace geodesica

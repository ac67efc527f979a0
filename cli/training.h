#pragma once

#include <optional>

#include "cli/arguments.h"
#include "cli/interruption.h"
#include "cli/progress_bar.h"
#include "geodesica/net/training_options.h"

namespace geodesica::cli {

/// The options of a training run, with its progress bar and its checkpoint.
class TrainingArguments {
 public:
  explicit TrainingArguments(Arguments& arguments);

  /// From here on, Ctrl-C leaves a checkpoint beside `output`.
  [[nodiscard]] TrainingOptions start(const std::string& output);
  /// Throws Interrupted if a signal has come.
  void check() const { interruption_->check(); }

  /// Stores the model, and then removes the checkpoint.
  void finish(const auto& model, const std::string& output) const {
    check();
    model.save(output);
    discard_checkpoint();
  }

 private:
  void discard_checkpoint() const;

  TrainingOptions options_;
  Index seed_ = 0;
  std::optional<Interruption> interruption_;
  ProgressBar bar_{"training"};
};

}  // namespace geodesica::cli

#include "cli/training.h"

#include <fmt/format.h>

#include <utility>

#include "geodesica/io/checkpoint.h"

namespace geodesica::cli {

TrainingArguments::TrainingArguments(Arguments& arguments) {
  arguments.optional("--epochs", options_.epochs, "Passes over the data; chosen from its size by default");
  arguments.optional("--batch", options_.batch, "Rows in a step");
  arguments.optional("--learning-rate", options_.learning_rate, "The peak of the schedule");
  arguments.optional("--validation", options_.validation, "The share of rows held out for early stopping");
  arguments.optional("--seed", seed_, "For all random draws");
}

TrainingOptions TrainingArguments::start(const std::string& output) {
  interruption_.emplace();
  options_.seed = seed_;
  options_.checkpoint = checkpoint_for(output);
  options_.progress = [this, first = true](Index step, Index steps, double loss) mutable {
    if (std::exchange(first, false) && step > 1) fmt::print(stderr, "resuming at step {} of {}\n", step, steps);
    check();
    bar_.show(step, steps, fmt::format("loss {:.5g}", loss));
  };
  return options_;
}

void TrainingArguments::discard_checkpoint() const { io::Checkpoint::discard(options_.checkpoint); }

}  // namespace geodesica::cli

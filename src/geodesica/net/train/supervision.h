#pragma once

#include "geodesica/net/train/learner.h"
#include "geodesica/net/train/training.h"

namespace geodesica::net {

/// A loss that is the mean over the rows of some data.
struct Supervision {
  Graph objective;  ///< Its first output is the loss, and its last is what held-out rows are judged by.
  /// Writes one row of the data to the objective's inputs. It is called on any thread.
  std::function<void(Index row, Random& draws, std::span<float* const> inputs)> fill;
  std::string identity;
  AdamOptions adam;
  std::function<void()> constrain;  ///< Called after each step; it may change the parameters.
  bool starts_fitted = false;
  bool tops_up = true;  ///< As for `split_rows`.
};

struct Supervised {
  TrainingReport report;
  std::vector<Index> held_out;
};

/// Trains all parameters of the objective. `options` has no 0 left.
Supervised supervise(const Supervision& supervision, Index rows, const TrainingOptions& options);

}  // namespace geodesica::net

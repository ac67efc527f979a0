#pragma once

#include <functional>
#include <memory>
#include <span>

#include "geodesica/core/matrix.h"
#include "geodesica/core/parallel.h"
#include "geodesica/kernels/buffer.h"
#include "geodesica/net/cpu/program.h"
#include "geodesica/net/train/adam.h"

namespace geodesica::net {

/// Writes the gradient in a layer's weights, summed over `rows` rows of its input and of its output's cotangent.
using WeightGradient = std::function<void(const float* x, const float* cotangent, Index rows, float* gradient)>;

/// Lowers the mean of a loss over batches of rows. No result depends on the number of threads.
class Learner {
 public:
  /// Writes row `row` of a batch to the objective's inputs. It is called on any thread.
  using Fill = std::function<void(Index row, std::span<float* const> inputs)>;

  /// Each output of `objective` is one number. The first is the loss; the others are only reported.
  Learner(const Graph& objective, const Values& parameters, Index max_batch, const AdamOptions& options = {});

  /// The mean of each output over any number of rows.
  [[nodiscard]] RowVector evaluate(Index rows, const Fill& fill);
  /// The same for a batch, and one step of Adam.
  RowVector step(Index number, double rate, Index rows, const Fill& fill);
  /// Each parameter's gradient of the batch's summed loss.
  [[nodiscard]] std::vector<std::vector<float>> gradients(Index rows, const Fill& fill);
  [[nodiscard]] Adam& adam() { return adam_; }

 private:
  /// One layer's share of the gradients.
  struct Term {
    Value layer;
    WeightGradient weight_gradient;
    kernels::Buffer weights;
    kernels::Buffer bias;
  };

  RowVector run(Index rows, const Fill& fill, bool differentiates);
  void sum_gradients(Index rows);

  Adam adam_;
  Index figures_;
  std::vector<Term> terms_;
  std::vector<std::vector<float*>> gradients_;
  std::unique_ptr<Program> program_;
  std::vector<kernels::Buffer> records_;  ///< For the whole batch: each term's input, then its cotangent.
  Index block_rows_;
  WorkspacePool<Executor> executors_;
};

}  // namespace geodesica::net

#pragma once

#include <span>
#include <vector>

#include "geodesica/net/graph/graph.h"

namespace geodesica::net {

struct AdamOptions {
  double first_decay = 0.9;
  double second_decay = 0.99;
  /// If not 0, a gradient is scaled down to this many times the typical norm of those before it.
  double clip = 0;
  /// The share of each weight that a step takes away, for a unit of the learning rate (Loshchilov and Hutter, 2019).
  double weight_decay = 0;
};

/// Adam (Kingma and Ba, 2015) on some parameters.
class Adam {
 public:
  explicit Adam(Values parameters, const AdamOptions& options = {});

  [[nodiscard]] const Values& parameters() const { return parameters_; }
  /// Step `number`, from 0. Each parameter's gradient is the sum of its list of arrays; the first is overwritten.
  void step(Index number, double rate, const std::vector<std::vector<float*>>& gradients);
  /// The moving averages, which a checkpoint needs.
  [[nodiscard]] std::span<float> state() { return moments_; }

 private:
  struct Chunk {
    size_t parameter;
    Index first;
    Index count;
    Index moments;
  };

  /// The factor that keeps the gradient within `clip`.
  float clipping(const std::vector<std::vector<float*>>& gradients);

  Values parameters_;
  AdamOptions options_;
  std::vector<Chunk> chunks_;
  std::vector<float> moments_;  ///< The last is the gradient's typical norm.
};

/// The share of the peak learning rate when the share `done` of training has passed: a short rise, then a cosine.
[[nodiscard]] double rate_schedule(double done);

}  // namespace geodesica::net

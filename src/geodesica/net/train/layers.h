#pragma once

#include "geodesica/core/random.h"
#include "geodesica/net/graph/ops.h"

// Layers with new parameters. Weights start uniform, with the variance gain² / inputs; biases start at 0.

namespace geodesica::net {

/// On the last axis of x.
[[nodiscard]] Value linear_layer(const Value& x, Index outputs, Random& random, double gain = 1);

/// Each takes an image (1, height, width, channels). The first halves its sides, rounding down; the second undoes that.
[[nodiscard]] Value halving_layer(const Value& x, Index channels, Random& random, double gain = 1);
[[nodiscard]] Value doubling_layer(const Value& x, const Shape& sides, Index channels, Random& random, double gain = 1);

/// On such an image, with an odd number of `taps` along each side. Each side shrinks by its stride, rounding up.
[[nodiscard]] Value convolution_layer(const Value& x, const Shape& taps, const Shape& strides, Index channels,
                                      Random& random, double gain = 1);

/// `size` trainable numbers that are the same for all rows. They start at 0, and move `rate_factor` times as fast as
/// weights.
[[nodiscard]] Value free_values(Index size, double rate_factor = 1);

/// x·sigmoid(x), which trains as well as a ReLU and leaves no creases in the metric.
[[nodiscard]] inline Value silu(const Value& x) { return x * map(Function::sigmoid, x); }

}  // namespace geodesica::net

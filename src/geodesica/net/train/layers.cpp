#include "geodesica/net/train/layers.h"

#include <cmath>

#include "geodesica/core/indices.h"

namespace geodesica::net {
namespace {

Value new_weights(const Shape& shape, Index inputs, Random& random, double gain) {
  const double bound = gain * std::sqrt(3 / static_cast<double>(inputs));
  std::vector<float> values(row_size(shape));
  for (float& value : values) value = static_cast<float>(bound * (2 * random.uniform() - 1));
  return parameter(shape, std::move(values));
}

Value zeros(const Shape& shape) { return parameter(shape, std::vector<float>(row_size(shape))); }

kernels::Window halving(const Shape& fine, Index fine_channels, Index coarse_channels) {
  return {fine, {fine[0] / 2, fine[1] / 2}, {4, 4}, {2, 2}, {1, 1}, {1, 1}, fine_channels, coarse_channels};
}

}  // namespace

Value linear_layer(const Value& x, Index outputs, Random& random, double gain) {
  const Index inputs = x->shape.back();
  return dense(x, new_weights({inputs, outputs}, inputs, random, gain), false, zeros({outputs}));
}

Value halving_layer(const Value& x, Index channels, Random& random, double gain) {
  const Index own = x->shape.back();
  return convolve(x, halving({x->shape[1], x->shape[2]}, own, channels), false,
                  new_weights({channels, own, 4, 4}, 16 * own, random, gain), zeros({channels}));
}

Value doubling_layer(const Value& x, const Shape& sides, Index channels, Random& random, double gain) {
  const Index own = x->shape.back();
  return convolve(x, halving(sides, channels, own), true, new_weights({own, channels, 4, 4}, 4 * own, random, gain),
                  zeros({channels}));
}

Value convolution_layer(const Value& x, const Shape& taps, const Shape& strides, Index channels, Random& random,
                        double gain) {
  const Index own = x->shape.back();
  const Shape fine{x->shape[1], x->shape[2]};
  const Shape coarse{ceil_div(fine[0], strides[0]), ceil_div(fine[1], strides[1])};
  return convolve(x, {fine, coarse, taps, strides, {1, 1}, {taps[0] / 2, taps[1] / 2}, own, channels}, false,
                  new_weights({channels, own, taps[0], taps[1]}, taps[0] * taps[1] * own, random, gain),
                  zeros({channels}));
}

Value free_values(Index size, double rate_factor) {
  return dense(filled({1}, static_cast<float>(rate_factor)), zeros({1, size}));
}

}  // namespace geodesica::net

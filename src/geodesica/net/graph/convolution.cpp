#include "geodesica/core/error.h"
#include "geodesica/net/graph/operators.h"

namespace geodesica::net {

Value op::Convolve::vjp(const Value& self, size_t /*i*/, const Value& cotangent) const {
  return convolve(cotangent, window, !transposed, self->inputs[1]);
}

Value convolve(const Value& x, const kernels::Window& window, bool transposed, const Value& weights,
               const Value& bias) {
  const auto images = [&](bool fine) {
    Shape shape = fine ? window.fine : window.coarse;
    shape.insert(shape.begin(), x->shape.at(0));
    shape.push_back(fine ? window.fine_channels : window.coarse_channels);
    return shape;
  };
  Shape weight_shape = window.taps;
  weight_shape.insert(weight_shape.begin(), {window.coarse_channels, window.fine_channels / window.groups});
  if (x->shape != images(!transposed) || weights->shape != weight_shape ||
      window.coarse_channels % window.groups != 0 || window.fine_channels % window.groups != 0) {
    throw InputError("weights {} in {} group(s) do not fit an input with {} channels", to_string(weights->shape),
                     window.groups, x->shape.back());
  }
  const Shape shape = images(transposed);
  // A transposed convolution of a single pixel, the usual first layer of a DCGAN, is a dense layer.
  if (transposed && weights->constant && window.groups == 1 && element_count(window.coarse) == 1 &&
      window.fine == window.taps && window.pads == Shape(window.pads.size(), 0) &&
      element_count(window.dilations) == 1) {
    const Index taps = element_count(window.taps);
    const Value by_tap = transpose(reshape(weights, {window.coarse_channels, window.fine_channels, taps}), {0, 2, 1});
    return reshape(dense(x, reshape(by_tap, {window.coarse_channels, taps * window.fine_channels}), false,
                         bias ? broadcast(bias, {taps, window.fine_channels}) : nullptr),
                   shape);
  }
  if (weights->constant && window.groups == 1 && element_count(window.taps) == 1 && window.fine == window.coarse &&
      element_count(window.strides) == 1 && window.pads == Shape(window.pads.size(), 0)) {
    return dense(x, reshape(weights, {window.coarse_channels, window.fine_channels}), !transposed, bias);
  }
  return make_node(op::Convolve{window, transposed},
                   {x, weights, bias ? reshape(bias, {shape.back()}) : filled({shape.back()}, 0)}, shape);
}

}  // namespace geodesica::net

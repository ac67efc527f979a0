#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/net/graph/budget.h"
#include "geodesica/net/graph/contract.h"

namespace geodesica::net {
namespace {

/// (images, pixels…, groups·channels) as (images, groups, pixels, channels).
Value by_group(const Value& x, Index groups) {
  const Index channels = x->shape.back() / groups;
  return move_axis(reshape(x, {x->shape[0], x->size / x->shape[0] / x->shape.back(), groups, channels}), 2, 1);
}

Value from_groups(const Value& x, Shape sides) {
  sides.insert(sides.begin(), x->shape[0]);
  sides.push_back(x->shape[1] * x->shape[3]);
  return reshape(move_axis(x, 1, 2), sides);
}

/// Weights that are constant but for a factor on each input channel and one on each output channel (Karras et al.,
/// 2020) are a plain convolution between those factors. Null for others. `weights` is (groups, coarse, fine, taps…).
Value modulated(const Value& x, kernels::Window window, bool transposed, const Value& weights) {
  const Index groups = window.groups;
  const Factors factors = factors_of(weights);
  std::array<Value, 2> scales{scalar(1), scalar(1)};  // Of the coarse and of the fine channels.
  for (const Value& factor : factors.varying) {
    const size_t side = factor->shape[1] == 1 ? 1 : 0;
    if (factor->size != factor->shape[0] * factor->shape[1 + side]) return nullptr;
    scales.at(side) = reshape(factor, {factor->shape[0], 1, factor->shape[1 + side]}) * scales.at(side);
  }
  if (factors.constant->shape[0] > 1) return nullptr;
  // Every group has the same weights, so the groups become images.
  window.groups = 1;
  window.fine_channels /= groups;
  window.coarse_channels /= groups;
  Shape images = x->shape;
  images[0] *= groups;
  images.back() /= groups;
  Shape kernel = reduced(weights->shape, {0});
  const Value shared = reshape(broadcast(factors.constant, kernel), {kernel.begin() + 1, kernel.end()});
  const Value scaled = by_group(x, groups) * scales.at(transposed ? 0 : 1);
  const Value y = convolve(reshape(scaled, images), window, transposed, shared);
  const Shape& sides = transposed ? window.fine : window.coarse;
  return from_groups(
      reshape(y, {x->shape[0], groups, element_count(sides), y->shape.back()}) * scales.at(transposed ? 1 : 0), sides);
}

/// The fine pixels that one tap reads, for each coarse one; or the adjoint of that.
Value shifted(Value x, const kernels::Window& window, bool transposed, Index tap) {
  for (Index axis = std::ssize(window.taps) - 1; axis >= 0; tap /= window.taps[axis--]) {
    Budget::spend(window.coarse[axis], Budget::index_cost);
    std::vector<Tap> taps;
    for (Index i = 0; i < window.coarse[axis]; ++i) {
      const Index at = i * window.strides[axis] + tap % window.taps[axis] * window.dilations[axis] - window.pads[axis];
      if (at >= 0 && at < window.fine[axis]) taps.push_back(transposed ? Tap{at, i} : Tap{i, at});
    }
    x = resample(x, axis + 1, (transposed ? window.fine : window.coarse)[axis], std::move(taps));
  }
  return x;
}

}  // namespace

Value convolve_varying(const Value& x, const kernels::Window& window, bool transposed, const Value& weights) {
  const Index groups = window.groups;
  if (window.coarse_channels % groups != 0 || weights->size == 0 ||
      x->shape.back() != (transposed ? window.coarse_channels : window.fine_channels)) {
    throw InputError("weights {} in {} group(s) do not fit an input with {} channels", to_string(weights->shape),
                     groups, x->shape.back());
  }
  Shape grouped = weights->shape;
  grouped[0] /= groups;
  grouped.insert(grouped.begin(), groups);
  if (Value y = modulated(x, window, transposed, reshape(weights, grouped))) return y;

  const Index taps = element_count(window.taps);
  const Value by_tap = reshape(weights, {groups, grouped[1], grouped[2], taps});
  Value y;
  for (Index tap = 0; tap < taps; ++tap) {
    const Value matrix = reshape(slice(by_tap, 3, tap, 1), {groups, grouped[1], grouped[2]});
    const Value product = from_groups(matmul(by_group(transposed ? x : shifted(x, window, false, tap), groups),
                                             transposed ? matrix : swap_last_axes(matrix)),
                                      window.coarse);
    accumulate(y, transposed ? shifted(product, window, true, tap) : product);
  }
  return y;
}

}  // namespace geodesica::net

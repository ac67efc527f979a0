#include "geodesica/kernels/depthwise.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "geodesica/kernels/depthwise.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace geodesica::kernels::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

/// There is too little work here to hide the wait for memory, so lines are asked for this many floats early.
constexpr Index ahead = 1024;

/// `Rows` pixels, from `channel` on for as many whole vectors as there are. Gives the first channel that is left.
template <int Rows, class D>
HWY_INLINE Index weigh_channels(D d, const float* const (&sources)[Rows], float* const (&targets)[Rows],
                                std::span<const Index> offsets, const float* weights, Index channels, Index channel) {
  constexpr Index lanes = hn::MaxLanes(D());
  for (; channel + lanes <= channels; channel += lanes) {
    const float* weight = weights + channel;
    hn::Vec<D> sums[Rows];
#pragma GCC unroll 8
    for (int r = 0; r < Rows; ++r) {
      sums[r] = hn::LoadU(d, weight);
      if (lanes > 4) {
        __builtin_prefetch(sources[r] + channel + ahead, 0, 2);
        __builtin_prefetch(targets[r] + channel + ahead, 1, 2);
      }
    }
    for (const Index offset : offsets) {
      const auto factor = hn::LoadU(d, weight += channels);
#pragma GCC unroll 8
      for (int r = 0; r < Rows; ++r) sums[r] = hn::MulAdd(hn::LoadU(d, sources[r] + offset + channel), factor, sums[r]);
    }
#pragma GCC unroll 8
    for (int r = 0; r < Rows; ++r) hn::StoreU(sums[r], d, targets[r] + channel);
  }
  return channel;
}

template <int Rows>
HWY_INLINE void weigh_pixels(const float* left, const Patches& patches, Index row, const float* weights, Index channels,
                             float* out) {
  const float* sources[Rows];
  float* targets[Rows];
#pragma GCC unroll 8
  for (int r = 0; r < Rows; ++r) {
    sources[r] = left + patches.starts[row + r];
    targets[r] = out + patches.targets[row + r];
  }
  const std::span<const Index> offsets = patches.offsets;
  Index channel = weigh_channels(hn::ScalableTag<float>(), sources, targets, offsets, weights, channels, 0);
  channel = weigh_channels(hn::CappedTag<float, 4>(), sources, targets, offsets, weights, channels, channel);
  weigh_channels(hn::CappedTag<float, 1>(), sources, targets, offsets, weights, channels, channel);
}

}  // namespace

void weigh_patches(const float* left, const Patches& patches, Index rows, const float* weights, Index channels,
                   float* out) {
  Index row = 0;
  for (; row + 6 <= rows; row += 6) weigh_pixels<6>(left, patches, row, weights, channels, out);
  for (; row < rows; ++row) weigh_pixels<1>(left, patches, row, weights, channels, out);
}

}  // namespace geodesica::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace geodesica::kernels {

HWY_EXPORT(weigh_patches);

DepthwiseWeights::DepthwiseWeights(const float* values, std::span<const Index> tap_offsets, Index channels,
                                   Index channel_stride, const float* bias)
    : channels_(channels), weights_(channels) {
  if (bias != nullptr) weights_.assign(bias, bias + channels);
  for (const Index tap : tap_offsets) {
    for (Index channel = 0; channel < channels; ++channel) weights_.push_back(values[tap + channel * channel_stride]);
  }
}

void DepthwiseWeights::multiply(const float* left, const Patches& patches, Index rows, float* out) const {
  HWY_DYNAMIC_DISPATCH(weigh_patches)(left, patches, rows, weights_.data(), channels_, out);
}

}  // namespace geodesica::kernels
#endif

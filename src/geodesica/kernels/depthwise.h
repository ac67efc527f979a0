#pragma once

#include "geodesica/kernels/product.h"

namespace geodesica::kernels {

/// The weights of a convolution in which each channel meets only itself. Vectors run along the channels.
class DepthwiseWeights {
 public:
  /// The weight of tap k and channel c is `values[tap_offsets[k] + c·channel_stride]`. `bias` may be null.
  DepthwiseWeights(const float* values, std::span<const Index> tap_offsets, Index channels, Index channel_stride,
                   const float* bias);

  /// For the first `rows` patches, each of which has one offset a tap.
  void multiply(const float* left, const Patches& patches, Index rows, float* out) const;

 private:
  Index channels_;
  std::vector<float> weights_;  ///< The bias, then a row for each tap.
};

}  // namespace geodesica::kernels

#pragma once

#include <optional>
#include <vector>

#include "geodesica/kernels/depthwise.h"
#include "geodesica/kernels/narrow.h"
#include "geodesica/kernels/product.h"
#include "geodesica/kernels/rounded.h"
#include "geodesica/kernels/rows.h"
#include "geodesica/kernels/window.h"

namespace geodesica::kernels {

/// A convolution or its transpose on channels-last images, as matrix products that read their patches in place from a
/// padded copy. A transpose is one small convolution for each phase of its stride, so no zeros are stuffed in.
/// A large image is done in bands along its first axis, whose copies stay in the cache.
class Convolution {
 public:
  /// `weights` is (coarse channels, fine channels / groups, taps…). `bias` has one value an output channel, or is null.
  /// A `rounded` one multiplies as a `RoundedMatrix`, and has one band, and needs one group and an even number of input
  /// channels.
  Convolution(const Window& window, bool transposed, const float* weights, const float* bias, bool rounded = false);

  void set_weights(const float* weights, const float* bias);
  /// An image's outputs come in this many bands, in any order.
  [[nodiscard]] Index parts() const { return std::ssize(bands_); }
  void apply(const float* image, Index part, float* out, float* scratch) const;
  [[nodiscard]] Index scratch_size() const { return padded_size_ + line_floats + rounded_size_ / 2; }

 private:
  /// The output pixels that use the same taps.
  struct Phase {
    Patches patches;
    std::vector<Index> weight_rows;  ///< Where each value of a patch has its weights.
    std::vector<Index> weight_columns;
    std::vector<PackedMatrix> groups;
    std::vector<NarrowMatrix> narrow_groups;    ///< In their place, if a group has very few outputs.
    std::optional<RoundedMatrix> rounded;       ///< In their place too.
    std::optional<DepthwiseWeights> depthwise;  ///< And if each group has one channel.
  };

  struct Band {
    std::vector<Run> padding;  ///< Empty if the band needs none, and is read in place.
    Index in_offset;
    Index out_offset;
    Index out_size;
  };

  void add_bands(const Shape& in, const Shape& out, Index height, Index advance, const Shape& before,
                 const Shape& padded);

  Index ins_;  ///< The channels of one group.
  Index outs_;
  Index groups_;
  Index group_weights_;

  Index rounded_size_ = 0;  ///< The values of an image, if they are rounded.
  Index deepest_ = 1;       ///< The values of the largest patch.
  Index padded_size_;
  std::vector<Band> bands_;
  std::vector<Phase> phases_;
};

}  // namespace geodesica::kernels

#pragma once

#include <optional>
#include <vector>

#include "geodesica/kernels/narrow.h"
#include "geodesica/kernels/product.h"
#include "geodesica/kernels/rounded.h"
#include "geodesica/kernels/rows.h"

namespace geodesica::kernels {

/// Joins a fine image to a coarse one: along each axis, coarse pixel i meets fine pixel
/// i·stride + tap·dilation − pad. A convolution maps fine to coarse, and its transpose maps back.
struct Window {
  Shape fine;
  Shape coarse;
  Shape taps;
  Shape strides;
  Shape dilations;
  Shape pads;  ///< Before the first fine pixel; may be negative.
  Index fine_channels = 1;
  Index coarse_channels = 1;
  Index groups = 1;
};

/// A convolution or its transpose on channels-last images, as matrix products that read their patches in place from a
/// padded copy. A transpose is one small convolution for each phase of its stride, so no zeros are stuffed in.
class Convolution {
 public:
  /// `weights` is (coarse channels, fine channels / groups, taps…). `bias` has one value an output channel, or is null.
  /// A `rounded` one multiplies as a `RoundedMatrix`, and needs one group and an even number of input channels.
  Convolution(const Window& window, bool transposed, const float* weights, const float* bias, bool rounded = false);

  void set_weights(const float* weights, const float* bias);
  /// Maps one image.
  void apply(const float* image, float* out, float* scratch) const;
  [[nodiscard]] Index scratch_size() const { return padded_size_ + line_floats + rounded_size_ / 2; }

 private:
  /// The output pixels that use the same taps.
  struct Phase {
    Patches patches;
    std::vector<Index> weight_rows;  ///< Where each value of a patch has its weights.
    std::vector<Index> weight_columns;
    std::vector<PackedMatrix> groups;
    std::vector<NarrowMatrix> narrow_groups;  ///< In their place, if a group has very few outputs.
    std::optional<RoundedMatrix> rounded;     ///< In their place too.
  };

  Index ins_;  ///< The channels of one group.
  Index outs_;
  Index group_weights_;

  Index rounded_size_ = 0;  ///< The values of an image, if they are rounded.
  Index deepest_ = 1;       ///< The values of the largest patch.
  Index padded_size_;
  std::vector<Run> padding_;
  std::vector<Phase> phases_;
};

}  // namespace geodesica::kernels

#pragma once

#include <vector>

#include "geodesica/kernels/product.h"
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

/// A convolution or its transpose on channels-last images, as one matrix product for each group.
/// Either patches are gathered before the product or they are scattered after it, so no zeros are stuffed in.
class Convolution {
 public:
  /// `weights` is (coarse channels, fine channels / groups, taps…). `bias` has one value an output channel, or is null.
  Convolution(const Window& window, bool transposed, const float* weights, const float* bias);

  void set_weights(const float* weights, const float* bias);

  /// Maps one image.
  void apply(const float* image, float* out, float* scratch) const;

  [[nodiscard]] Index scratch_size() const { return slab_pixels_ * patch_size_; }

 private:
  /// Pixels whose patches are in the cache together.
  struct Slab {
    Index first;
    Index pixels;
    std::vector<Run> runs;              ///< Between the slab's patches and the image.
    std::vector<std::int32_t> offsets;  ///< In place of runs too short for vectors: tables for `gather`.
    Index first_target = 0;             ///< The part of the output that each table of scattered patches covers.
    Index targets = 0;
  };

  void plan(const std::vector<Index>& partners, Index taps, Index image_channels, Index group_channels);
  void tabulate(Slab& slab) const;

  bool scatters_;
  Index in_channels_;
  Index out_channels_;
  Index out_pixels_;
  Index patch_size_;
  Index slab_pixels_;
  std::vector<Index> weight_rows_;  ///< Where a group's matrix lies in its weights.
  std::vector<Index> weight_columns_;
  std::vector<PackedMatrix> groups_;
  std::vector<float> bias_;  ///< Repeated over some pixels.
  std::vector<Slab> slabs_;
};

}  // namespace geodesica::kernels

#pragma once

#include "geodesica/core/array.h"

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

}  // namespace geodesica::kernels

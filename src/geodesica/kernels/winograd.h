#pragma once

#include "geodesica/kernels/buffer.h"
#include "geodesica/kernels/window.h"

namespace geodesica::kernels {

/// A 3 × 3 convolution of stride 1, or its transpose, by Winograd's F(m × m, 3 × 3) (Lavin and Gray, 2016). A tile of
/// m × m outputs takes (m + 2)² products for each pair of channels in place of 9·m²: a quarter, for m = 4.
class Winograd {
 public:
  /// Whether the window has that form, and enough channels and pixels to pay for the transforms.
  [[nodiscard]] static bool suits(const Window& window);

  /// As for a `Convolution`.
  Winograd(const Window& window, bool transposed, const float* weights, const float* bias);

  /// An image's outputs come in this many parts, in any order.
  [[nodiscard]] Index parts() const { return parts_; }
  void apply(const float* image, Index part, float* out, float* scratch) const;
  [[nodiscard]] Index scratch_size() const;

  /// What the transforms need to know.
  struct Layout {
    Index side;  ///< m
    Shape in;    ///< (height, width, channels)
    Shape out;
    Shape pads;
  };

 private:
  [[nodiscard]] Index positions() const { return (layout_.side + 2) * (layout_.side + 2); }
  /// From one position's matrix, (tiles of a part, channels), to the next.
  [[nodiscard]] Index stride(Index channels) const;

  Layout layout_;
  Index tiles_;
  Index parts_;
  std::vector<float> bias_;
  std::vector<float> zeros_;  ///< A pixel of the padding.
  Buffer panels_;             ///< A packed matrix for each position in a transformed tile.
};

}  // namespace geodesica::kernels

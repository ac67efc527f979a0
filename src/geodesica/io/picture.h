#pragma once

#include <optional>

#include "geodesica/core/array.h"
#include "geodesica/io/file.h"

namespace geodesica::io {

/// How the values of one frame form a grey or RGB image.
struct FrameLayout {
  Index height;
  Index width;
  Index channels;
  bool channels_first;
};

/// Recognizes (h, w), (1 or 3, h, w), (h, w, 1 or 3) and a flat square, such as 784 values.
[[nodiscard]] std::optional<FrameLayout> frame_layout(Shape shape);

/// Grey or RGB bytes, row after row.
struct Bitmap {
  Index height = 0;
  Index width = 0;
  Index channels = 1;
  std::vector<unsigned char> pixels;

  /// The bytes of a PNG file.
  [[nodiscard]] std::string png() const;
};

/// A decoder with no bound on its outputs passes white by up to this factor.
inline constexpr float picture_overshoot = 1.25F;

/// 0 and 1, −1 and 1, or else the least and the greatest value: the first of these that holds nearly all values.
[[nodiscard]] std::pair<float, float> black_and_white(std::span<const float> values);

/// The frames side by side, `columns` in a row, from their `black_and_white`.
[[nodiscard]] Bitmap tile(std::span<const float> frames, const FrameLayout& layout, Index columns);

}  // namespace geodesica::io

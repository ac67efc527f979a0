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

/// Writes the frames side by side, `columns` in a row, as one PNG. Black and white are 0 and 1, −1 and 1, or
/// else the least and the greatest value: the first of these that holds nearly all values.
void write_strip(const Path& path, std::span<const float> frames, const FrameLayout& layout, Index columns);

}  // namespace geodesica::io

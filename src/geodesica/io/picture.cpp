#include "geodesica/io/picture.h"

#include <stb_image_write.h>

#include <algorithm>
#include <cmath>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"

namespace geodesica::io {

std::pair<float, float> black_and_white(std::span<const float> values) {
  float low = 0;
  float high = 0;
  for (const float value : values) {
    if (!std::isfinite(value)) continue;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  if (high <= picture_overshoot && low >= -picture_overshoot) return {low >= 1 - picture_overshoot ? 0 : -1, 1};
  return {low, high};
}

std::optional<FrameLayout> frame_layout(Shape shape) {
  std::erase(shape, 1);
  if (shape.size() == 1) {
    const Index side = std::lround(std::sqrt(shape[0]));
    if (side * side == shape[0]) return FrameLayout{side, side, 1, false};
  }
  if (shape.size() == 2) return FrameLayout{shape[0], shape[1], 1, false};
  if (shape.size() == 3 && shape[0] == 3) return FrameLayout{shape[1], shape[2], 3, true};
  if (shape.size() == 3 && shape[2] == 3) return FrameLayout{shape[0], shape[1], 3, false};
  return std::nullopt;
}

Bitmap tile(std::span<const float> frames, const FrameLayout& layout, Index columns) {
  const auto [height, width, channels, channels_first] = layout;
  const Index frame_size = height * width * channels;
  const Index rows = std::ssize(frames) / frame_size / columns;
  const Shape strides = channels_first ? Shape{columns * frame_size, width, frame_size, 1, height * width}
                                       : Shape{columns * frame_size, width * channels, frame_size, channels, 1};
  const auto [black, white] = black_and_white(frames);
  std::vector<unsigned char> pixels;
  for (const Index offset : strided_offsets({rows, height, columns, width, channels}, strides)) {
    const float level = (frames[offset] - black) / (white - black);
    pixels.push_back(level > 0 ? static_cast<unsigned char>(std::lround(255 * std::min(level, 1.0F))) : 0);
  }
  return {rows * height, columns * width, channels, std::move(pixels)};
}

std::string Bitmap::png() const {
  std::string png;
  const auto append = [](void* text, void* data, int size) {
    static_cast<std::string*>(text)->append(static_cast<const char*>(data), size);
  };
  if (stbi_write_png_to_func(append, &png, static_cast<int>(width), static_cast<int>(height),
                             static_cast<int>(channels), pixels.data(), 0) == 0) {
    throw InputError("the picture is too large; ask for fewer frames or pairs");
  }
  return png;
}

}  // namespace geodesica::io

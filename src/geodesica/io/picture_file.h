#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

// One PNG or JPEG file, as a viewer shows it. Errors leave out the file's name.

namespace geodesica::io {

struct PictureHeader {
  int height = 0;  ///< Once it is upright, as is the width.
  int width = 0;
  int channels = 1;     ///< 1 for grey or 3 for colour; transparency is not counted.
  int orientation = 1;  ///< EXIF's number for how it is stored, from 1 (upright) to 8.
  bool has_16_bits = false;
};

/// Throws the InputError for a damaged file.
[[noreturn]] void refuse_picture(std::string_view cause = {});

/// Throws InputError if this is no picture, or one past the limit.
[[nodiscard]] PictureHeader read_picture_header(std::string_view bytes);

/// What shows through a picture's transparent parts: white, or black if all that is visible is white.
enum class Backdrop : std::uint8_t { none, white, black };

template <class Sample>
struct Picture {
  std::vector<Sample> samples;  ///< (height, width, channels), with the greatest value of the type for white.
  Backdrop backdrop;
};

/// Upright, opaque, and with the height, the width and the channels of `wanted`. `Sample` is uint8_t or uint16_t.
template <class Sample>
[[nodiscard]] Picture<Sample> read_picture(std::string_view bytes, const PictureHeader& wanted);

}  // namespace geodesica::io

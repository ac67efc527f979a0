#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "geodesica/io/picture_file.h"

// JPEG files, through libjpeg. stb's decoder trusts a file's tables, so that a damaged one can abort the process.

namespace geodesica::io {

[[nodiscard]] inline bool is_jpeg(std::string_view bytes) { return bytes.starts_with('\xff'); }

/// The size as it is stored, and the number of the file's own channels. `exif` gets the EXIF block, if there is one.
[[nodiscard]] PictureHeader read_jpeg_header(std::string_view bytes, std::string& exif);

/// The pixels as they are stored, each with 1 or 3 `channels` and then a full opacity. Each side is shrunk by 1, 2, 4
/// or 8 and rounded up, which costs far less than reading all pixels. `Sample` is as for `read_picture`.
template <class Sample>
[[nodiscard]] std::vector<Sample> read_jpeg(std::string_view bytes, int channels, int shrinking);

}  // namespace geodesica::io

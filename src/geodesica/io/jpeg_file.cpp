#include "geodesica/io/jpeg_file.h"

// libjpeg's headers include nothing themselves, and must come in this order.
// clang-format off
#include <cstdio>
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <algorithm>
#include <array>
#include <limits>
#include <memory>

namespace geodesica::io {
namespace {

[[noreturn]] void refuse_jpeg(j_common_ptr state) {
  std::array<char, JMSG_LENGTH_MAX> cause{};
  state->err->format_message(state, cause.data());
  refuse_picture(cause.data());
}

/// After these warnings libjpeg makes up the pixels that it cannot read. The others are about harmless oddities.
void heed_jpeg_warning(j_common_ptr state, int /*level*/) {
  constexpr std::array losses{JWRN_JPEG_EOF, JWRN_HIT_MARKER, JWRN_HUFF_BAD_CODE, JWRN_MUST_RESYNC};
  if (std::ranges::count(losses, state->err->msg_code) > 0) refuse_jpeg(state);
}

/// Calls `use` with a decoder that has read the header.
template <class Use>
auto with_jpeg_decoder(std::string_view bytes, Use use) {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct decoder{.err = jpeg_std_error(&errors)};
  errors.error_exit = refuse_jpeg;
  errors.emit_message = heed_jpeg_warning;
  const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> owner(&decoder, jpeg_destroy_decompress);
  jpeg_create_decompress(&decoder);
  jpeg_mem_src(&decoder, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_save_markers(&decoder, JPEG_APP0 + 1, 0xffff);
  jpeg_read_header(&decoder, TRUE);
  return use(decoder);
}

/// libjpeg does not convert CMYK. Each ink is stored as the light that it lets through, and grey is ITU-R BT.601's.
void convert_inks(std::uint8_t* pixel, int channels) {
  for (int i = 0; i < 3; ++i) pixel[i] = (pixel[i] * pixel[3] + 127) / 255;
  if (channels == 1) pixel[0] = (299 * pixel[0] + 587 * pixel[1] + 114 * pixel[2] + 500) / 1000;
}

}  // namespace

PictureHeader read_jpeg_header(std::string_view bytes, std::string& exif) {
  return with_jpeg_decoder(bytes, [&](const jpeg_decompress_struct& decoder) {
    for (jpeg_saved_marker_ptr marker = decoder.marker_list; marker != nullptr && exif.empty(); marker = marker->next) {
      const std::string_view block(reinterpret_cast<const char*>(marker->data), marker->data_length);
      if (block.starts_with("Exif")) exif = block;
    }
    return PictureHeader{static_cast<int>(decoder.image_height), static_cast<int>(decoder.image_width),
                         decoder.num_components};
  });
}

template <class Sample>
std::vector<Sample> read_jpeg(std::string_view bytes, int channels, int shrinking) {
  constexpr Sample full = std::numeric_limits<Sample>::max();
  return with_jpeg_decoder(bytes, [&](jpeg_decompress_struct& decoder) {
    const bool has_inks = decoder.out_color_space == JCS_CMYK;
    if (!has_inks) decoder.out_color_space = channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    decoder.scale_num = 1;
    decoder.scale_denom = shrinking;
    jpeg_start_decompress(&decoder);
    const size_t width = decoder.output_width;
    std::vector<std::uint8_t> line(width * decoder.output_components);
    std::vector<Sample> pixels(width * decoder.output_height * (channels + 1), full);
    for (Sample* out = pixels.data(); decoder.output_scanline < decoder.output_height;) {
      std::uint8_t* in = line.data();
      jpeg_read_scanlines(&decoder, &in, 1);
      for (size_t x = 0; x < width; ++x, in += decoder.output_components, out += channels + 1) {
        if (has_inks) convert_inks(in, channels);
        for (int i = 0; i < channels; ++i) out[i] = in[i] * (full / 255);
      }
    }
    return pixels;
  });
}

template std::vector<std::uint8_t> read_jpeg(std::string_view, int, int);
template std::vector<std::uint16_t> read_jpeg(std::string_view, int, int);

}  // namespace geodesica::io

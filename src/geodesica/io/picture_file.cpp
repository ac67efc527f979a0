#include "geodesica/io/picture_file.h"

#include <libexif/exif-data.h>
#include <stb_image.h>
#include <stb_image_resize.h>

#include <algorithm>
#include <limits>
#include <memory>

#include "geodesica/core/error.h"
#include "geodesica/io/jpeg_file.h"
#include "geodesica/io/numbers.h"

namespace geodesica::io {
namespace {

constexpr Index max_pixels = Index{1} << 26;

const stbi_uc* unsigned_bytes(std::string_view bytes) { return reinterpret_cast<const stbi_uc*>(bytes.data()); }

/// A PNG file's EXIF chunk, with the mark that it has in a JPEG file.
std::string exif_of_png(std::string_view bytes) {
  // A chunk is its length, its name, its contents and a sum.
  for (size_t at = 8, length = 0; at + 12 <= bytes.size(); at += 12 + length) {
    length = static_cast<size_t>(
        decode_numbers<double>(bytes.substr(at, 4), {NumberType::Kind::unsigned_integer, 4, true})[0]);
    if (bytes.substr(at + 4, 4) == "eXIf") return std::string("Exif\0\0", 6).append(bytes.substr(at + 8, length));
  }
  return {};
}

int exif_orientation(const std::string& block) {
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(
      exif_data_new_from_data(unsigned_bytes(block), block.size()), exif_data_unref);
  const ExifEntry* entry = exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  const int orientation = exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
  return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

/// The last sample of each pixel is its opacity.
template <class Sample>
Backdrop backdrop_for(const Sample* pixels, Index count, int channels) {
  constexpr Sample full = std::numeric_limits<Sample>::max();
  bool opaque = true;
  bool shows_white = false;
  bool shows_more = false;
  for (const Sample* pixel = pixels; pixel < pixels + count * (channels + 1); pixel += channels + 1) {
    opaque = opaque && pixel[channels] == full;
    if (pixel[channels] > 0) (*std::min_element(pixel, pixel + channels) == full ? shows_white : shows_more) = true;
  }
  return opaque ? Backdrop::none : shows_white && !shows_more ? Backdrop::black : Backdrop::white;
}

/// `stored` is as for `backdrop_for`.
template <class Sample>
Picture<Sample> upright_and_opaque(const Sample* stored, const PictureHeader& own, int channels) {
  constexpr std::uint64_t full = std::numeric_limits<Sample>::max();
  const Index count = Index{own.height} * own.width;
  Picture<Sample> picture{std::vector<Sample>(count * channels), backdrop_for(stored, count, channels)};
  const std::uint64_t behind = picture.backdrop == Backdrop::black ? 0 : full;
  const int turn = own.orientation;
  const bool transposed = turn >= 5;
  const bool rows_reversed = turn == 3 || turn == 4 || turn == 6 || turn == 7;
  const bool columns_reversed = turn == 2 || turn == 3 || turn == 7 || turn == 8;
  const Index rows = transposed ? own.width : own.height;
  const Index columns = count / rows;
  for (Index row = 0; row < rows; ++row) {
    for (Index column = 0; column < columns; ++column, stored += channels + 1) {
      const Index a = rows_reversed ? rows - 1 - row : row;
      const Index b = columns_reversed ? columns - 1 - column : column;
      Sample* const out = &picture.samples[(transposed ? b * rows + a : a * columns + b) * channels];
      const std::uint64_t opacity = stored[channels];
      for (int i = 0; i < channels; ++i) out[i] = (stored[i] * opacity + behind * (full - opacity) + full / 2) / full;
    }
  }
  return picture;
}

template <class Sample>
Picture<Sample> decode_png(std::string_view bytes, const PictureHeader& own, int channels) {
  const auto load = std::get<sizeof(Sample) - 1>(std::pair(&stbi_load_from_memory, &stbi_load_16_from_memory));
  PictureHeader found;
  const std::unique_ptr<Sample, void (*)(void*)> stored(
      load(unsigned_bytes(bytes), static_cast<int>(bytes.size()), &found.width, &found.height, &found.channels,
           channels + 1),
      stbi_image_free);
  if (!stored || Index{found.height} * found.width != Index{own.height} * own.width) refuse_picture();
  return upright_and_opaque(stored.get(), own, channels);
}

}  // namespace

void refuse_picture(std::string_view cause) {
  throw InputError("this is no readable PNG or JPEG picture{}; save it again or remove it",
                   cause.empty() ? "" : " (" + std::string(cause) + ")");
}

PictureHeader read_picture_header(std::string_view bytes) {
  PictureHeader header;
  const int size = static_cast<int>(std::min<size_t>(bytes.size(), std::numeric_limits<int>::max()));
  if (size == 0 || std::ssize(bytes) > size) refuse_picture();
  std::string exif;
  if (is_jpeg(bytes)) {
    header = read_jpeg_header(bytes, exif);
  } else if (stbi_info_from_memory(unsigned_bytes(bytes), size, &header.width, &header.height, &header.channels) == 0) {
    refuse_picture();
  }
  const Index pixels = Index{header.height} * header.width;
  if (pixels > max_pixels)
    throw InputError("{} × {} is past the limit of 2^26 pixels; shrink it", header.width, header.height);
  // No PNG or JPEG file holds this many pixels in a byte.
  if (header.height < 1 || header.width < 1 || pixels / 10'000 > size) refuse_picture();
  header.channels = header.channels >= 3 ? 3 : 1;
  header.has_16_bits = stbi_is_16_bit_from_memory(unsigned_bytes(bytes), size) != 0;
  header.orientation = exif_orientation(is_jpeg(bytes) ? exif : exif_of_png(bytes));
  if (header.orientation >= 5) std::swap(header.height, header.width);
  return header;
}

template <class Sample>
Picture<Sample> read_picture(std::string_view bytes, const PictureHeader& wanted) {
  PictureHeader own = read_picture_header(bytes);
  int shrinking = 1;
  // A last row or column that stands for fewer pixels than the others shifts the picture by under half a wanted pixel.
  const auto may_halve = [&](int side, int least) {
    return side >= (side % (2 * shrinking) == 0 ? 2 : 4) * shrinking * least;
  };
  while (is_jpeg(bytes) && shrinking < 8 && may_halve(own.height, wanted.height) && may_halve(own.width, wanted.width))
    shrinking *= 2;
  for (int* side : {&own.height, &own.width}) *side = (*side + shrinking - 1) / shrinking;
  constexpr bool deep = sizeof(Sample) == 2;
  Picture<Sample> picture =
      is_jpeg(bytes)
          ? upright_and_opaque(read_jpeg<Sample>(bytes, wanted.channels, shrinking).data(), own, wanted.channels)
          : decode_png<Sample>(bytes, own, wanted.channels);
  if (own.height == wanted.height && own.width == wanted.width) return picture;
  std::vector<Sample> resized(Index{wanted.height} * wanted.width * wanted.channels);
  if (stbir_resize(picture.samples.data(), own.width, own.height, 0, resized.data(), wanted.width, wanted.height, 0,
                   deep ? STBIR_TYPE_UINT16 : STBIR_TYPE_UINT8, wanted.channels, STBIR_ALPHA_CHANNEL_NONE, 0,
                   STBIR_EDGE_CLAMP, STBIR_EDGE_CLAMP, STBIR_FILTER_DEFAULT, STBIR_FILTER_DEFAULT,
                   STBIR_COLORSPACE_LINEAR, nullptr) == 0) {
    throw std::bad_alloc();
  }
  return {std::move(resized), picture.backdrop};
}

template Picture<std::uint8_t> read_picture(std::string_view, const PictureHeader&);
template Picture<std::uint16_t> read_picture(std::string_view, const PictureHeader&);

}  // namespace geodesica::io

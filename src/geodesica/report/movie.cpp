#include "geodesica/report/movie.h"

#include <gif_lib.h>

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/io/picture.h"

namespace geodesica {
namespace {

constexpr Index loop_centiseconds = 200;
/// Browsers slow down any shorter delay.
constexpr Index least_centiseconds = 2;
constexpr Index max_gif_side = 65535;

using Palette = std::array<GifColorType, 256>;

void require_written(int result) {
  if (result != GIF_OK) throw InputError("the movie is too large; ask for fewer frames or pairs");
}

/// Each pixel's entry in the palette, which all frames share so that nothing flickers.
std::vector<GifByteType> indexed(const io::Bitmap& bitmap, Palette& shades) {
  if (bitmap.channels == 1) {
    for (GifByteType level = 0; GifColorType & color : shades) color = {level, level, level}, ++level;
    return bitmap.pixels;
  }
  std::array<std::vector<GifByteType>, 3> planes;
  for (size_t i = 0; i < bitmap.pixels.size(); ++i) planes.at(i % 3).push_back(bitmap.pixels[i]);
  std::vector<GifByteType> entries(planes[0].size());
  int count = shades.size();
  require_written(GifQuantizeBuffer(bitmap.width, bitmap.height, &count, planes[0].data(), planes[1].data(),
                                    planes[2].data(), entries.data(), shades.data()));
  // The quantizer works on 5 bits a channel, so each colour is set to the mean of its pixels.
  Matrix sums = Matrix::Zero(shades.size(), 4);
  for (size_t i = 0; i < entries.size(); ++i)
    sums.row(entries[i]) += Eigen::RowVector4d(planes[0][i], planes[1][i], planes[2][i], 1);
  for (Index k = 0; GifColorType & color : shades) {
    const auto mean = [&](Index c) {
      return static_cast<GifByteType>(std::lround(sums(k, c) / std::max(sums(k, 3), 1.0)));
    };
    color = {mean(0), mean(1), mean(2)};
    ++k;
  }
  return entries;
}

int append_bytes(GifFileType* file, const GifByteType* bytes, int count) {
  static_cast<std::string*>(file->UserData)->append(bytes, bytes + count);
  return count;
}

}  // namespace

void require_movie_output(const io::Path& file) {
  io::require_parent_folder(file);
  if (io::extension(file) != ".gif") throw InputError("{}: a movie is a GIF; end the name with .gif", file.string());
}

std::string movie_gif(const FloatArray& frames, Index steps, Index columns) {
  const Shape shape(frames.shape.begin() + 1, frames.shape.end());
  const std::optional<io::FrameLayout> layout = io::frame_layout(shape);
  if (!layout) throw InputError("outputs of shape {} are no images; decode the path's points", to_string(shape));
  const Index films = frames.shape[0] / steps;
  FloatMatrix by_step(frames.shape[0], element_count(shape));
  for (Index i = 0; i < by_step.rows(); ++i) by_step.row(i % steps * films + i / steps) = as_rows(frames).row(i);
  const io::Bitmap all = io::tile({by_step.data(), frames.values.size()}, *layout, columns);
  require_written(std::max(all.width, all.height / steps) <= max_gif_side ? GIF_OK : GIF_ERROR);
  const auto width = static_cast<int>(all.width);
  const auto height = static_cast<int>(all.height / steps);

  Palette shades{};
  std::vector<GifByteType> entries = indexed(all, shades);
  const ColorMapObject colors{shades.size(), 8, false, shades.data()};
  std::array<GifByteType, 4> control{};
  const auto delay = static_cast<int>(std::max(loop_centiseconds / steps, least_centiseconds));
  const GraphicsControlBlock timing{DISPOSE_DO_NOT, false, delay, NO_TRANSPARENT_COLOR};
  EGifGCBToExtension(&timing, control.data());

  std::string bytes;
  const auto close = [](GifFileType* file) { EGifCloseFile(file, nullptr); };
  std::unique_ptr<GifFileType, decltype(close)> file(EGifOpen(&bytes, append_bytes, nullptr));
  require_written(file ? GIF_OK : GIF_ERROR);
  EGifSetGifVersion(file.get(), true);
  require_written(EGifPutScreenDesc(file.get(), width, height, 8, 0, &colors));
  // The extension that makes it loop for ever.
  require_written(EGifPutExtensionLeader(file.get(), APPLICATION_EXT_FUNC_CODE));
  require_written(EGifPutExtensionBlock(file.get(), 11, "NETSCAPE2.0"));
  require_written(EGifPutExtensionBlock(file.get(), 3, "\1\0\0"));
  require_written(EGifPutExtensionTrailer(file.get()));
  for (Index step = 0; step < steps; ++step) {
    require_written(EGifPutExtension(file.get(), GRAPHICS_EXT_FUNC_CODE, control.size(), control.data()));
    require_written(EGifPutImageDesc(file.get(), 0, 0, width, height, false, nullptr));
    require_written(EGifPutLine(file.get(), &entries[step * width * height], width * height));
  }
  file.reset();
  return bytes;
}

}  // namespace geodesica

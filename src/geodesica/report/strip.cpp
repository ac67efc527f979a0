#include "geodesica/report/strip.h"

#include "geodesica/report/figure.h"
#include "geodesica/report/lettering.h"

namespace geodesica {
namespace {

io::Bitmap with_names(const io::Bitmap& frames, Index row_height, const std::vector<std::string>& names) {
  // A figure is drawn at twice its size.
  const double height = static_cast<double>(row_height) / 2;
  const double size = std::clamp(0.8 * height, 1.0, std::max(7.0, height / 6));
  report::Figure margin{.width = 0, .height = height * static_cast<double>(names.size())};
  for (double top = 0; const std::string& name : names) {
    margin.add(report::Text{size / 2, top + height / 2 + size / 3, name, 0, false, size});
    margin.width = std::max(margin.width, std::ceil(report::text_width(name, size) + size));
    top += height;
  }
  const io::Bitmap lettered = margin.bitmap();
  io::Bitmap whole{frames.height, frames.width + lettered.width, frames.channels};
  for (Index y = 0; y < frames.height; ++y) {
    std::copy_n(&frames.pixels[y * frames.width * frames.channels], frames.width * frames.channels,
                std::back_inserter(whole.pixels));
    for (Index x = 0; x < lettered.width; ++x)
      whole.pixels.insert(whole.pixels.end(), frames.channels,
                          lettered.pixels[3 * (y % lettered.height * lettered.width + x)]);
  }
  return whole;
}

}  // namespace

void require_strip(const Space& space, Index points) {
  if (!io::frame_layout(space.output_shape()))
    throw InputError("outputs of shape {} are no images; decode the path's points", to_string(space.output_shape()));
  if (points > (Index{1} << 27) / element_count(space.output_shape()))
    throw InputError("the picture would pass 2^27 values; give fewer pairs or frames");
}

std::string strip_png(const Space& space, const Matrix& points, Index columns, const std::vector<std::string>& names) {
  require_strip(space, points.rows());
  if (columns < 1 || points.rows() == 0 || points.rows() % columns != 0)
    throw InputError("{} points do not fill rows of {}; give a multiple of that", points.rows(), columns);
  const io::FrameLayout layout = *io::frame_layout(space.output_shape());
  const io::Bitmap frames = io::tile(space.decode(points).values, layout, columns);
  return (names.empty() ? frames : with_names(frames, layout.height, names)).png();
}

}  // namespace geodesica

#include "geodesica/report/strip.h"

#include "geodesica/io/picture.h"

namespace geodesica {

void require_strip(const Space& space, Index points) {
  if (!io::frame_layout(space.output_shape()))
    throw InputError("outputs of shape {} are no images; decode the path's points", to_string(space.output_shape()));
  if (points > (Index{1} << 27) / element_count(space.output_shape()))
    throw InputError("the picture would pass 2^27 values; give fewer pairs or frames");
}

std::string strip_png(const Space& space, const Matrix& points, Index columns) {
  require_strip(space, points.rows());
  if (columns < 1 || points.rows() == 0 || points.rows() % columns != 0)
    throw InputError("{} points do not fill rows of {}; give a multiple of that", points.rows(), columns);
  return io::tile(space.decode(points).values, *io::frame_layout(space.output_shape()), columns).png();
}

}  // namespace geodesica

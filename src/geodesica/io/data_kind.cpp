#include "geodesica/io/data_kind.h"

#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/io/picture.h"

namespace geodesica {

const std::vector<std::string>& data_kind_names() {
  static const std::vector<std::string> names{"table", "picture", "counts"};
  return names;
}

bool io::are_pictures(const Shape& shape, const std::function<Dataset()>& rows) {
  const std::optional<FrameLayout> layout = frame_layout(shape);
  if (!layout || std::min(layout->height, layout->width) < 8) return false;
  if (shape.size() > 1) return true;
  const Dataset all = rows();
  Matrix values = nan_to(
      0, all.read_exactly(thin_out(index_range(0, all.rows()), std::clamp<Index>((1 << 20) / shape[0], 8, 256))));
  values.rowwise() -= RowVector(values.colwise().mean());
  const auto correlation = [&](Index lag) {
    return values.leftCols(shape[0] - lag).cwiseProduct(values.rightCols(shape[0] - lag)).sum() / values.squaredNorm();
  };
  // Half a line on lies the far side of a picture, but a near step of a series. Unrelated columns correlate by about
  // 1/8 at most, which is the chance value for 64 columns that two factors decide.
  constexpr double least = 0.25;
  return correlation(1) > least && correlation(layout->width) > least &&
         correlation(layout->width) > correlation(layout->width / 2);
}

}  // namespace geodesica

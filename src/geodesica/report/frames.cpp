#include "geodesica/report/frames.h"

#include <fmt/format.h>

#include "geodesica/core/quantile.h"
#include "geodesica/io/data_kind.h"
#include "geodesica/report/lettering.h"

namespace geodesica::report {
namespace {

constexpr Index max_frame_side = 64;
constexpr Index shown_values = 10;

}  // namespace

Frames::Frames(const Shape& shape, const FloatMatrix& typical)
    : Frames(shape, typical, io::are_pictures(shape, [&] { return io::Dataset::of(typical); })) {}

Frames::Frames(const Shape& shape, const FloatMatrix& typical, bool pictures)
    : layout_(pictures ? io::frame_layout(shape) : std::nullopt) {
  if (!layout_) return;
  step_ = ceil_div(std::max(layout_->height, layout_->width), max_frame_side);
  const Vector values = typical.array().isFinite().select(typical, 0).cast<double>().reshaped();
  black_ = static_cast<float>(quantile(values, 0.1));
  white_ = std::max(static_cast<float>(quantile(values, 0.998)), std::nextafter(black_, HUGE_VALF));
}

io::Bitmap Frames::tile(const FloatMatrix& rows, Index columns) const {
  const auto [tall, wide, channels, channels_first] = *layout_;
  const Shape strides =
      channels_first ? Shape{wide * step_, step_, tall * wide} : Shape{wide * channels * step_, channels * step_, 1};
  const FloatMatrix levels =
      ((rows(Eigen::all, strided_offsets({height(), width(), channels}, strides)).array() - black_) / (white_ - black_))
          .max(0)
          .min(1);
  return io::tile({levels.data(), static_cast<size_t>(levels.size())}, {height(), width(), channels, false}, columns);
}

Json Frames::json(const FloatMatrix& rows, Index columns) const {
  if (!are_pictures()) return {{"rows", json_rows(rows.leftCols(std::min(rows.cols(), shown_values)).cast<double>())}};
  return {{"url", data_url(tile(rows, columns))}, {"columns", columns}, {"width", width()}, {"height", height()}};
}

Figure Frames::figure(const FloatMatrix& rows, const std::vector<std::string>& names,
                      const std::vector<std::string>& headings) const {
  const Index columns = rows.rows() / std::ssize(names);
  double left = 6;
  for (const std::string& name : names) left = name.empty() ? left : std::max(left, std::ceil(text_width(name)) + 14);
  const double top = headings.empty() ? 6 : 24;
  const double cell = 520 / static_cast<double>(columns);
  const double tall = are_pictures() ? cell * static_cast<double>(height()) / static_cast<double>(width()) : 64;
  Figure figure{"", "", left + 526 + (are_pictures() ? 0 : 84),
                top + (tall + 4) * static_cast<double>(names.size()) + 2};
  const Matrix values = rows.leftCols(std::min(rows.cols(), shown_values)).cast<double>();
  const Matrix centered = values.rowwise() - RowVector(values.colwise().mean());
  const double reach = std::max(1.05 * centered.array().isFinite().select(centered.cwiseAbs(), 0).maxCoeff(), 1e-30);
  for (Index i = 0; i < std::ssize(headings); ++i)
    figure.add(Text{left + cell * (static_cast<double>(i) + 0.5), 16, headings[i], 0.5, false, 11});
  for (Index i = 0; i < std::ssize(names); ++i) {
    const Area area{left, top + (tall + 4) * static_cast<double>(i), 520, tall};
    figure.add(Text{left - 8, area.top + tall / 2 + 4, names[i], 1});
    if (are_pictures()) {
      figure.add(Picture{area, tile(rows.middleRows(i * columns, columns), columns)});
      continue;
    }
    const Panel panel{area, RowVector{{-0.5, -reach}}, RowVector{{static_cast<double>(columns) - 0.5, reach}}};
    Matrix curve(columns, 2);
    curve.col(0).setLinSpaced(0, static_cast<double>(columns - 1));
    for (Index j = 0; j < values.cols(); ++j) {
      curve.col(1) = centered.col(j).segment(i * columns, columns);
      figure.add(Line{panel.place(curve), 1.5, class_color(j)});
    }
    panel.draw_axes(figure, "", "");
  }
  for (Index j = 0; j < values.cols() && !are_pictures(); ++j) {
    const double y = top + 8 + 14 * static_cast<double>(j);
    figure.add(Line{Matrix{{left + 528, y}, {left + 540, y}}, 2, class_color(j)});
    figure.add(Text{left + 544, y + 4, fmt::format("value {}", j), 0, false, 11});
    figure.height = std::max(figure.height, y + 12);
  }
  return figure;
}

}  // namespace geodesica::report

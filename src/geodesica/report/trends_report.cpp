#include <fmt/format.h>

#include "geodesica/core/error.h"
#include "geodesica/core/quantile.h"
#include "geodesica/report/page.h"
#include "geodesica/report/report.h"

namespace geodesica {
namespace {

constexpr Index most_trend_panels = 48;
constexpr Index trend_columns = 4;
constexpr double trend_width = 220;
constexpr double trend_height = 175;
/// Of the strips that make up a band.
constexpr Index band_strips = 170;
constexpr report::Color band_color = 0xC2DDED;

void draw_band(report::Figure& figure, const report::Panel& panel, const Vector& low, const Vector& high) {
  const auto at = [](const Vector& values, double position) {
    const double place = position * static_cast<double>(values.size() - 1);
    const auto before = static_cast<Index>(place);
    return std::lerp(values[before], values[before + 1], place - static_cast<double>(before));
  };
  const double width = panel.area.width / band_strips;
  for (Index k = 0; k < band_strips; ++k) {
    const double position = (static_cast<double>(k) + 0.5) / band_strips;
    const Matrix ends = panel.place(Matrix{{position, at(high, position)}, {position, at(low, position)}});
    if (ends.rows() == 2)
      figure.add(report::Box{{ends(0, 0) - width, ends(0, 1), 2 * width, ends(1, 1) - ends(0, 1)}, band_color});
  }
}

void draw_trend(report::Figure& figure, const report::Area& area, const Trends& trends, Index feature,
                const Vector& observed, bool is_lowest) {
  double least = std::min(trends.low.col(feature).minCoeff(), trends.mean.col(feature).minCoeff());
  double most = std::max(trends.high.col(feature).maxCoeff(), trends.mean.col(feature).maxCoeff());
  // A few huge counts would flatten the curve. They are drawn on the edge.
  if (observed.size() > 0 && observed.allFinite()) {
    least = std::min(least, quantile(observed, 0.02));
    most = std::max(most, quantile(observed, 0.98));
  }
  if (!std::isfinite(most - least)) std::tie(least, most) = std::pair(0, 1);
  const double margin = 0.05 * (most > least ? most - least : std::max(std::abs(most), 1.0));
  const report::Panel panel{area, RowVector{{0, least - margin}}, RowVector{{1, most + margin}}};
  const auto placed = [&](const Vector& positions, const Vector& values) {
    return panel.place((Matrix(values.size(), 2) << positions, values).finished());
  };
  draw_band(figure, panel, trends.low.col(feature), trends.high.col(feature));
  if (observed.size() > 0) figure.add(report::Dots{placed(trends.row_positions, observed), 1.3, report::ink, 0.4});
  figure.add(report::Line{placed(trends.positions, trends.mean.col(feature)), 2, report::palette[0]});
  panel.draw_axes(figure, is_lowest ? "share of the path" : " ", report::printable(trends.names[feature], 18));
}

}  // namespace

Report Report::of_trends(const Trends& trends, const std::vector<Index>& features, const ReportOptions& options) {
  const Index count = std::ssize(features);
  if (count < 1 || count > most_trend_panels)
    throw InputError("{} features are to be drawn; choose from 1 to {}", count, most_trend_panels);
  for (const Index feature : features) {
    if (feature < 0 || feature >= trends.mean.cols())
      throw InputError("there is no feature {}; choose one from 0 to {}", feature, trends.mean.cols() - 1);
  }
  std::vector<Vector> observed(count, Vector(trends.observed.rows()));
  for (Index row = 0; row < trends.observed.rows(); ++row) {
    const FloatMatrix values = trends.observed.read(row, 1);
    for (Index k = 0; k < count; ++k) observed[k][row] = values(0, features[k]);
  }
  const Index columns = std::min(count, trend_columns);
  const Index rows = (count + columns - 1) / columns;
  report::Figure figure{"trends",
                        "The decoder's mean over the paths, a band that holds eight in ten of them, and the data "
                        "beside them.",
                        trend_width * static_cast<double>(columns) + 10, trend_height * static_cast<double>(rows) + 20};
  for (Index k = 0; k < count; ++k) {
    const Index row = k / columns;
    const report::Area area{48 + trend_width * static_cast<double>(k % columns),
                            12 + trend_height * static_cast<double>(row), trend_width - 54, trend_height - 34};
    draw_trend(figure, area, trends, features[k], observed[k], k + columns >= count);
  }
  return Report({.title = options.title.empty() ? "Trends" : options.title,
                 .summary = fmt::format("{} of {} features along the paths", count, trends.names.size()),
                 .figures = {std::move(figure)}});
}

}  // namespace geodesica

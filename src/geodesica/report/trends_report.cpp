#include <fmt/format.h>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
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

void draw_band(report::Figure& figure, const report::Panel& panel, const Vector& low, const Vector& high,
               double end = 1, report::Color color = band_color) {
  const auto at = [](const Vector& values, double position) {
    const double place = position * static_cast<double>(values.size() - 1);
    const auto before = static_cast<Index>(place);
    return std::lerp(values[before], values[before + 1], place - static_cast<double>(before));
  };
  const double width = panel.area.width * end / panel.high[0] / band_strips;
  for (Index k = 0; k < band_strips; ++k) {
    const double position = (static_cast<double>(k) + 0.5) / band_strips;
    const Matrix ends = panel.place(Matrix{{end * position, at(high, position)}, {end * position, at(low, position)}});
    if (ends.rows() == 2)
      figure.add(report::Box{{ends(0, 0) - width, ends(0, 1), 2 * width, ends(1, 1) - ends(0, 1)}, color});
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

void require_features(const std::vector<Index>& features, Index size, Index most) {
  if (features.empty() || std::ssize(features) > most)
    throw InputError("{} features are to be drawn; choose from 1 to {}", features.size(), most);
  for (const Index feature : features) {
    if (feature < 0 || feature >= size)
      throw InputError("there is no feature {}; choose one from 0 to {}", feature, size - 1);
  }
}

/// Room for `count` panels, below a strip of that height.
report::Figure trend_figure(const std::string& caption, Index count, double top = 0) {
  return {"trends", caption, trend_width * static_cast<double>(std::min(count, trend_columns)) + 10,
          top + trend_height * static_cast<double>(ceil_div(count, trend_columns)) + 20};
}

report::Area trend_area(Index k, double top = 0) {
  const auto [row, column] = std::div(k, trend_columns);
  return {48 + trend_width * static_cast<double>(column), top + 12 + trend_height * static_cast<double>(row),
          trend_width - 54, trend_height - 34};
}

/// A quarter of the way from white to the colour.
report::Color tint(report::Color color) { return 0xBFBFBF + ((color >> 2U) & 0x3F3F3FU); }

void draw_branches(report::Figure& figure, const report::Area& area, const BranchTrends& trends, Index feature,
                   bool is_lowest) {
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  double end = 0;
  for (const BranchTrends::Branch& branch : trends.branches) {
    least = std::min(least, branch.mean.col(feature).minCoeff());
    most = std::max(most, branch.mean.col(feature).maxCoeff());
    end = std::max(end, branch.times.maxCoeff());
  }
  const double margin = 0.15 * (most > least ? most - least : std::max(std::abs(most), 1.0));
  const report::Panel panel{area, RowVector{{0, least - margin / 3}}, RowVector{{end, most + margin}}};
  for (Index k = 0; const BranchTrends::Branch& branch : trends.branches) {
    const Vector reach = BranchTrends::band * branch.error.col(feature);
    draw_band(figure, panel, branch.mean.col(feature) - reach, branch.mean.col(feature) + reach,
              branch.times.maxCoeff(), tint(report::class_color(k++)));
  }
  for (Index k = 0; const BranchTrends::Branch& branch : trends.branches) {
    const Matrix curve = (Matrix(branch.times.size(), 2) << branch.times, branch.mean.col(feature)).finished();
    figure.add(report::Line{panel.place(curve), 1.8, report::class_color(k++)});
  }
  panel.draw_axes(figure, is_lowest ? "pseudotime" : " ", report::printable(trends.names[feature], 18));
}

}  // namespace

Report Report::of_branches(const BranchTrends& trends, const std::vector<Index>& features,
                           const ReportOptions& options) {
  const Index count = std::ssize(features);
  require_features(features, std::ssize(trends.names), most_trend_panels);
  const Index across = 2 * std::min(count, trend_columns);
  const double top = 16 * static_cast<double>(ceil_div(std::ssize(trends.branches), across)) + 4;
  report::Figure figure = trend_figure("The mean on the way to each end, with its 95% confidence band.", count, top);
  for (Index k = 0; const BranchTrends::Branch& branch : trends.branches) {
    const auto [row, column] = std::div(k, across);
    const double x = 12 + trend_width / 2 * static_cast<double>(column);
    const double y = 12 + 16 * static_cast<double>(row);
    figure.add(report::Line{Matrix{{x, y}, {x + 14, y}}, 3, report::class_color(k++)});
    figure.add(report::Text{x + 18, y + 4, report::printable(branch.name, 13)});
  }
  for (Index k = 0; k < count; ++k)
    draw_branches(figure, trend_area(k, top), trends, features[k], k + trend_columns >= count);
  return Report({.title = options.title.empty() ? "Trends" : options.title,
                 .summary = fmt::format("{} of {} features along {} branches", count, trends.names.size(),
                                        trends.branches.size()),
                 .figures = {std::move(figure)}});
}

Report Report::of_branch_heat(const BranchTrends& trends, const std::vector<Index>& features,
                              const ReportOptions& options) {
  constexpr Index most_lines = 200;
  require_features(features, std::ssize(trends.names), most_lines);
  const BranchTrends::Heat heat = trends.heat(features);
  const double height = 12 * static_cast<double>(features.size());
  const auto count = std::ssize(trends.branches);
  report::Figure figure{"heat", "Each feature from its least (white) to its greatest mean, along each branch.",
                        110 + 130 * static_cast<double>(count), height + 44};
  for (double y = 33; const Index feature : heat.features)
    figure.add(report::Text{104, std::exchange(y, y + 12), report::printable(trends.names[feature], 16), 1, false, 10});
  const Index frames = heat.values.cols() / count;
  for (Index k = 0; k < count; ++k) {
    const report::Area area{110 + 130 * static_cast<double>(k), 24, 124, height};
    figure.add(
        report::Picture{area, report::shade(heat.values.middleCols(k * frames, frames), report::white, 0x00507D)});
    figure.add(report::Text{area.left + 62, 17, report::printable(trends.branches[k].name, 16), 0.5});
    figure.add(report::Text{area.left + 62, area.bottom() + 14, "root to end", 0.5, false, 10});
    report::Panel{area}.draw_axes(figure, "", "");
  }
  return Report(
      {.title = options.title.empty() ? "Trends" : options.title, .summary = figure.caption, .figures = {figure}});
}

Report Report::of_trends(const Trends& trends, const std::vector<Index>& features, const ReportOptions& options) {
  const Index count = std::ssize(features);
  require_features(features, trends.mean.cols(), most_trend_panels);
  std::vector<Vector> observed(count, Vector(trends.observed.rows()));
  for (Index row = 0; row < trends.observed.rows(); ++row) {
    const FloatMatrix values = trends.observed.read(row, 1);
    for (Index k = 0; k < count; ++k) observed[k][row] = values(0, features[k]);
  }
  report::Figure figure = trend_figure(
      fmt::format("The decoder's mean over the paths, a band that holds eight in ten of them, and the {} beside them.",
                  trends.is_decoded ? "decoded codes" : "data"),
      count);
  for (Index k = 0; k < count; ++k)
    draw_trend(figure, trend_area(k), trends, features[k], observed[k], k + trend_columns >= count);
  return Report({.title = options.title.empty() ? "Trends" : options.title,
                 .summary = fmt::format("{} of {} features along the paths", count, trends.names.size()),
                 .figures = {std::move(figure)}});
}

}  // namespace geodesica

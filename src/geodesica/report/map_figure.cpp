#include <fmt/format.h>

#include "geodesica/report/map.h"

namespace geodesica::report {
namespace {

Line way_line(const std::string& kind, Matrix places) {
  return {std::move(places), kind == "straight" ? 1.4 : 2.2, kind == "steered" ? vermilion : ink,
          kind == "straight" ? 4.0 : 0.0};
}

void draw_legend(Figure& figure, const Map& map, const Field& field, const std::vector<Way>& ways, double x) {
  double y = 22;
  const auto entry = [&](const std::string& name) {
    figure.add(Text{x + 28, std::exchange(y, y + 19) + 4, printable(name, 14)});
  };
  for (Index k = 0; k < std::min(map.classes.count(), std::ssize(palette) + 1); ++k) {
    figure.add(Dots{RowVector{{x + 10, y}}, 4.5, class_color(k)});
    entry(k < std::ssize(palette) ? map.classes.names[k] : "others");
  }
  y += 8;
  for (const Way& way : ways) {
    figure.add(way_line(way.kind, Matrix{{x, y}, {x + 21, y}}));
    entry(way.kind);
  }
  y += 22;
  figure.add(Text{x, y, "log₁₀ volume"});
  figure.add(Picture{{x, y + 7, 96, 10}, shade(RowVector::LinSpaced(32, 0, 1), 0xFCFCFC, 0x9A9A9A), true});
  for (const int end : {0, 1})
    figure.add(
        Text{x + 96 * end, y + 31, fmt::format("{:.1f}", field.range[end]), static_cast<double>(end), false, 10});
}

}  // namespace

Figure map_figure(const Map& map, const Field& field, const std::vector<std::vector<Way>>& pairs) {
  const RowVector extent = map.plane.high - map.plane.low;
  const double height = std::round(std::clamp(500 * extent[1] / extent[0], 340.0, 560.0));
  Figure figure{"map", "The codes over the metric's volume, and the paths.", 700, height + 54};
  const Panel panel{{46, 10, 500, height}, map.plane.low, map.plane.high};
  figure.add(Picture{panel.area, field.volume, true});
  const Matrix places = map.plane.project(map.codes);
  if (map.classes.count() == 0) figure.add(Dots{panel.place(places), 1.6, palette[0], 0.6});
  for (Index k = 0; k < map.classes.count(); ++k)
    figure.add(Dots{panel.place(places(map.classes.members[k], Eigen::all)), 1.6, class_color(k), 0.6});
  for (const std::vector<Way>& ways : pairs) {
    for (const Way& way : ways) {
      const Matrix line = panel.place(map.plane.project(way.path.points));
      if (way.kind != "straight") figure.add(Line{line, 4.2, white});
      figure.add(way_line(way.kind, line));
    }
    const Matrix ends = panel.place(map.plane.project(ways[0].stops({Index{0}, ways[0].stops.rows() - 1}, Eigen::all)));
    figure.add(Dots{ends, 5, white});
    figure.add(Dots{ends, 3.6, ink});
  }
  panel.draw_axes(figure, map.plane.names[0], map.plane.names[1]);
  draw_legend(figure, map, field, pairs.empty() ? std::vector<Way>() : pairs[0], panel.area.right() + 14);
  return figure;
}

}  // namespace geodesica::report

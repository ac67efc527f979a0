#include <fmt/format.h>

#include "geodesica/core/error.h"
#include "geodesica/core/quantile.h"
#include "geodesica/manifold/curve.h"
#include "geodesica/report/layout.h"
#include "geodesica/report/legend.h"
#include "geodesica/report/map.h"

namespace geodesica::report {
namespace {

constexpr double thumbnail_pixels = 32;
/// Five stops of viridis (van der Walt and Smith), whose lightness rises evenly.
constexpr std::array<Color, 5> number_colors{0x440154, 0x3B528B, 0x21918C, 0x5EC962, 0xFDE725};
constexpr Index number_shades = 32;

Color number_color(Index level) {
  const double place = static_cast<double>(level * (std::ssize(number_colors) - 1)) / (number_shades - 1);
  const auto stop = std::min(static_cast<size_t>(place), number_colors.size() - 2);
  const io::Bitmap pixel =
      shade(Matrix{{place - static_cast<double>(stop)}}, number_colors.at(stop), number_colors.at(stop + 1));
  return Color{pixel.pixels[0]} << 16U | Color{pixel.pixels[1]} << 8U | pixel.pixels[2];
}

Line way_line(const std::string& kind, Matrix places) {
  return {std::move(places), kind == "straight" ? 1.4 : 2.2, kind == "steered" ? vermilion : ink,
          kind == "straight" ? 4.0 : 0.0};
}

/// The scale leaves out a hundredth of the values at either end, so that outliers do not take it up.
void draw_numbers(Figure& figure, Legend& legend, const Vector& values, const std::string& name, const Matrix& places) {
  const double low = quantile(values, 0.01);
  const double high = quantile(values, 0.99);
  std::vector<std::vector<Index>> members(number_shades);
  for (Index i = 0; i < values.size(); ++i) {
    const double share = high > low ? std::clamp((values[i] - low) / (high - low), 0.0, 1.0) : values[i] > low ? 1 : 0;
    members[std::lround(share * (number_shades - 1))].push_back(i);
  }
  io::Bitmap scale{1, number_shades, 3};
  for (Index level = 0; level < number_shades; ++level) {
    figure.add(Dots{places(members[level], Eigen::all), 1.8, number_color(level), 0.8});
    for (const unsigned shift : {16U, 8U, 0U}) scale.pixels.push_back(number_color(level) >> shift & 255U);
  }
  legend.add_scale(name, scale, {fmt::format("{:.3g}", low), fmt::format("{:.3g}", high)});
}

void draw_thumbnails(Figure& figure, const Map& map, const Matrix& places, Index count) {
  const double unit = thumbnail_pixels / static_cast<double>(std::max(map.frames.height(), map.frames.width()));
  const double width = unit * static_cast<double>(map.frames.width());
  const double height = unit * static_cast<double>(map.frames.height());
  for (const Index i : choose_apart(places, count, thumbnail_pixels + 2)) {
    figure.add(Picture{{places(i, 0) - width / 2, places(i, 1) - height / 2, width, height},
                       map.frames.tile(map.decode(map.codes.row(i)), 1)});
  }
}

}  // namespace

void require_map_options(const Map& map, const ReportOptions& options) {
  const Index codes = map.space.codes().rows();
  if (options.color_by.size() > 0) require_row_for_each_code(options.color_by, 1, codes, "the colours");
  if (options.embedding.size() > 0) require_row_for_each_code(options.embedding, 2, codes, "the embedding");
  if (options.thumbnails < 0) throw InputError("{} thumbnails; give 0 or more", options.thumbnails);
  if (options.thumbnails > 0 && !map.frames.are_pictures())
    throw InputError("outputs of shape {} are no images; leave out the thumbnails",
                     to_string(map.space.output_shape()));
}

Figure map_figure(const Map& map, const Field& field, const std::vector<std::vector<Way>>& pairs,
                  const ReportOptions& options) {
  const bool embeds = options.embedding.size() > 0;
  const Plane plane = embeds ? Plane(options.embedding) : map.plane;
  const RowVector extent = plane.high - plane.low;
  const double height = std::round(std::clamp(500 * extent[1] / extent[0], 340.0, 560.0));
  Figure figure{"map", embeds ? "The codes and the paths." : "The codes over the metric's volume, and the paths.", 700,
                height + 54};
  const Panel panel{{46, 10, 500, height}, plane.low, plane.high};
  const auto place = [&](const Matrix& points) {
    return panel.place(embeds ? place_among(map.space.codes(), options.embedding, points) : plane.project(points));
  };
  Legend legend(figure, panel.area.right() + 14);
  if (!embeds) figure.add(Picture{panel.area, field.volume, true});
  const Matrix places = embeds ? panel.place(options.embedding(map.rows(), Eigen::all)) : place(map.codes);
  if (options.color_by.size() > 0) {
    draw_numbers(figure, legend, options.color_by(map.rows(), 0), options.color_name, places);
  } else {
    draw_classes(figure, legend, map.classes, places);
  }
  if (options.thumbnails > 0) draw_thumbnails(figure, map, places, options.thumbnails);
  for (const std::vector<Way>& ways : pairs) {
    for (const Way& way : ways) {
      // An embedding bends even a straight segment.
      const Matrix line = place(embeds ? fill_up(way.path.points, 64 + way.path.points.rows()) : way.path.points);
      if (way.kind != "straight") figure.add(Line{line, 4.2, white});
      figure.add(way_line(way.kind, line));
    }
    const Matrix ends = place(ways[0].stops({Index{0}, ways[0].stops.rows() - 1}, Eigen::all));
    figure.add(Dots{ends, 5, white});
    figure.add(Dots{ends, 3.6, ink});
  }
  panel.draw_axes(figure, embeds ? "embedding 1" : plane.names[0], embeds ? "embedding 2" : plane.names[1]);
  legend.skip(8);
  for (size_t i = 0; !pairs.empty() && i < pairs[0].size(); ++i)
    legend.add_line(pairs[0][i].kind, way_line(pairs[0][i].kind, {}));
  legend.skip(18);
  if (embeds) return figure;
  legend.add_scale("log₁₀ volume", shade(RowVector::LinSpaced(32, 0, 1), 0xFCFCFC, 0x9A9A9A),
                   {fmt::format("{:.1f}", field.range[0]), fmt::format("{:.1f}", field.range[1])});
  return figure;
}

}  // namespace geodesica::report

#include "geodesica/report/figure.h"

#include <fmt/format.h>

#include <filesystem>

#include "geodesica/report/page.h"

namespace geodesica::report {
namespace {

/// Round values between two, for an axis of that many pixels.
std::vector<double> ticks(double low, double high, double pixels) {
  // A short axis gets closer ticks, if its labels have few digits.
  const bool terse = high - low > 1 && std::max(std::abs(low), std::abs(high)) < 100;
  const double least = (high - low) * (terse ? std::clamp(pixels / 5, 22.0, 48.0) : 48) / pixels;
  const double power = std::pow(10, std::floor(std::log10(least)));
  const double step = power * (least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
  std::vector<double> values;
  for (int i = 0; i < 40 && (std::ceil(low / step) + i) * step <= high; ++i)
    values.push_back((std::ceil(low / step) + i) * step + 0.0);
  return values;
}

}  // namespace

std::string printable(const std::string& text, size_t most) {
  std::u32string letters = std::filesystem::path(Json::parse(serialized(text)).get<std::string>()).u32string();
  std::ranges::replace_if(letters, [](char32_t c) { return c < U' '; }, U' ');
  if (letters.size() > most) letters = letters.substr(0, most - 1) + U'…';
  return std::filesystem::path(letters).string();
}

io::Bitmap shade(ConstMatrixView values, Color low, Color high) {
  io::Bitmap bitmap{values.rows(), values.cols(), 3};
  for (const double value : values.reshaped<Eigen::RowMajor>()) {
    for (const unsigned shift : {16U, 8U, 0U}) {
      const double level =
          std::isnan(value) ? 255 : std::lerp(low >> shift & 255U, high >> shift & 255U, std::clamp(value, 0.0, 1.0));
      bitmap.pixels.push_back(static_cast<unsigned char>(std::lround(level)));
    }
  }
  return bitmap;
}

Matrix Panel::place(ConstMatrixView points) const {
  Matrix places(points.rows(), 2);
  Index count = 0;
  for (const auto& point : points.rowwise()) {
    if (!point.allFinite()) continue;
    const RowVector share = (point - low).cwiseQuotient(high - low).cwiseMax(0).cwiseMin(1);
    places.row(count++) << area.left + area.width * share[0], area.bottom() - area.height * share[1];
  }
  return places.topRows(count);
}

void Panel::draw_axes(Figure& figure, const std::string& across, const std::string& up) const {
  const double left = area.left;
  const double bottom = area.bottom();
  figure.add(
      Line{Matrix{{left, area.top}, {left, bottom}, {area.right(), bottom}, {area.right(), area.top}, {left, area.top}},
           0.8, ink});
  for (const double value : across.empty() ? std::vector<double>() : ticks(low[0], high[0], area.width)) {
    const double x = place(RowVector{{value, low[1]}})(0, 0);
    figure.add(Line{Matrix{{x, bottom}, {x, bottom + 4}}, 0.8, ink});
    figure.add(Text{x, bottom + 16, fmt::format("{:.6g}", value), 0.5, false, 10});
  }
  for (const double value : up.empty() ? std::vector<double>() : ticks(low[1], high[1], area.height)) {
    const double y = place(RowVector{{low[0], value}})(0, 1);
    figure.add(Line{Matrix{{left, y}, {left - 4, y}}, 0.8, ink});
    figure.add(Text{left - 8, y, fmt::format("{:.6g}", value), 0.5, true, 10});
  }
  if (!across.empty()) figure.add(Text{left + area.width / 2, bottom + 33, across, 0.5});
  if (!up.empty()) figure.add(Text{left - 26, area.top + area.height / 2, up, 0.5, true});
}

}  // namespace geodesica::report

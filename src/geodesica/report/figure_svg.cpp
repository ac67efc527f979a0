#include <fmt/format.h>

#include "geodesica/report/page.h"

namespace geodesica::report {
namespace {

std::string placed(const Area& area) {
  return fmt::format(R"(x="{:.2f}" y="{:.2f}" width="{:.2f}" height="{:.2f}")", area.left, area.top, area.width,
                     area.height);
}

std::string element(const Dots& dots) {
  std::string text = fmt::format(R"(<g fill="#{:06x}" fill-opacity="{}">)", dots.color, dots.opacity);
  for (const auto& at : dots.places.rowwise())
    text += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}"/>)", at[0], at[1], dots.radius);
  return text + "</g>";
}

std::string element(const Line& line) {
  std::string points;
  for (const auto& at : line.places.rowwise()) points += fmt::format("{:.1f},{:.1f} ", at[0], at[1]);
  return fmt::format(
      R"(<polyline points="{}" fill="none" stroke="#{:06x}" stroke-width="{}" stroke-linejoin="round"{}/>)", points,
      line.color, line.width, line.dash > 0 ? fmt::format(R"( stroke-dasharray="{}")", line.dash) : "");
}

std::string element(const Box& box) { return fmt::format(R"(<rect {} fill="#{:06x}"/>)", placed(box.area), box.color); }

std::string element(const Picture& picture) {
  return fmt::format(R"(<image {} preserveAspectRatio="none"{} href="{}"/>)", placed(picture.area),
                     picture.smooth ? "" : R"( style="image-rendering:pixelated")", data_url(picture.bitmap));
}

std::string element(const Text& text) {
  std::string escaped;
  for (const char c : printable(text.text))
    escaped += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : std::string(1, c);
  return fmt::format(R"svg(<text transform="translate({:.1f} {:.1f}){}" font-size="{}" text-anchor="{}">{}</text>)svg",
                     text.x, text.y, text.upright ? " rotate(-90)" : "", text.size,
                     text.anchor == 0   ? "start"
                     : text.anchor == 1 ? "end"
                                        : "middle",
                     escaped);
}

}  // namespace

std::string Figure::svg() const {
  std::string text = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" font-family="DejaVu Sans, Verdana, sans-serif" fill="#{2:06x}">)",
      width, height, ink);
  text += element(Box{{0, 0, width, height}, white});
  for (const auto& mark : marks) text += '\n' + std::visit([](const auto& shape) { return element(shape); }, mark);
  return text + "\n</svg>\n";
}

}  // namespace geodesica::report

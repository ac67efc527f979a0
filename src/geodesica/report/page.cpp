#include "geodesica/report/page.h"

#include <fmt/format.h>

#include "geodesica/report/assets.h"

namespace geodesica::report {

std::string serialized(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 3) {
    unsigned group = 0;
    for (size_t i = at; i < at + 3; ++i)
      group = group << 8U | (i < bytes.size() ? static_cast<unsigned char>(bytes[i]) : 0U);
    for (size_t i = 0; i < 4; ++i) text += at + i <= bytes.size() ? digits[group >> (18 - 6 * i) & 63U] : '=';
  }
  return text;
}

std::string data_url(const io::Bitmap& bitmap) { return "data:image/png;base64," + base64(bitmap.png()); }

Json json_rows(ConstMatrixView rows) {
  Json list = Json::array();
  for (const auto& row : rows.rowwise()) {
    Json& values = list.emplace_back(Json::array());
    for (const double value : row) values.push_back(std::strtod(fmt::format("{:.6g}", value).c_str(), nullptr));
  }
  return list;
}

std::string Page::html(bool live) const {
  Json data{{"title", title}, {"summary", summary},       {"view", view},
            {"live", live},   {"figures", Json::array()}, {"failures", Json::array()}};
  for (const Figure& figure : std::span(figures).subspan(redrawn)) {
    data["figures"].push_back({{"name", figure.name},
                               {"caption", figure.caption},
                               {"width", figure.width},
                               {"url", "data:image/svg+xml;base64," + base64(figure.svg())}});
  }
  for (const auto& [name, status] : results) {
    if (is_failure(status)) data["failures"].push_back(fmt::format("{}: {}", name, to_string(status)));
  }
  // Users' text enters the page only through this JSON, in which no tag can begin.
  std::string json;
  for (const char c : serialized(data)) json += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  std::string script(assets::page_js);
  if (view.contains("map"))
    script = fmt::format("{}{}{}{}", script, assets::canvas_js, assets::paths_js, assets::map_js);
  if (view.contains("disk")) script = fmt::format("{}{}{}", script, assets::canvas_js, assets::disk_js);
  if (live) script += assets::explore_js;
  return fmt::format(fmt::runtime(assets::page_html), fmt::arg("connect", live ? "'self'" : "'none'"),
                     fmt::arg("style", assets::page_css), fmt::arg("data", json), fmt::arg("script", script));
}

}  // namespace geodesica::report

#pragma once

#include <string_view>

// The files of report/assets/ and a font, which cmake/assets.cmake builds in.

namespace geodesica::report::assets {

extern const std::string_view page_html;
extern const std::string_view page_css;
extern const std::string_view page_js;
extern const std::string_view canvas_js;
extern const std::string_view map_js;
extern const std::string_view paths_js;
extern const std::string_view explore_js;
extern const std::string_view disk_js;
extern const std::string_view font;

}  // namespace geodesica::report::assets

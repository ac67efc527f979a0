#include "geodesica/report/lettering.h"

#include <filesystem>

#include "geodesica/report/assets.h"
#include "geodesica/report/figure.h"

namespace geodesica::report {

const stbtt_fontinfo& font() {
  static const stbtt_fontinfo info = [] {
    stbtt_fontinfo read{};
    stbtt_InitFont(&read, reinterpret_cast<const unsigned char*>(assets::font.data()), 0);
    return read;
  }();
  return info;
}

std::u32string letters_of(const std::string& text) { return std::filesystem::path(printable(text)).u32string(); }

double advance_of(char32_t letter, double size) {
  int width = 0;
  stbtt_GetCodepointHMetrics(&font(), static_cast<int>(letter), &width, nullptr);
  return static_cast<double>(stbtt_ScaleForMappingEmToPixels(&font(), static_cast<float>(size))) * width;
}

double text_width(const std::string& text, double size) {
  double width = 0;
  for (const char32_t letter : letters_of(text)) width += advance_of(letter, size);
  return width;
}

}  // namespace geodesica::report

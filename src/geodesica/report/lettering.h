#pragma once

#include <stb_truetype.h>

#include <string>

namespace geodesica::report {

/// The font that is built in.
[[nodiscard]] const stbtt_fontinfo& font();

/// The printable characters of a text.
[[nodiscard]] std::u32string letters_of(const std::string& text);

/// How far a letter moves the pen, in a font of that size.
[[nodiscard]] double advance_of(char32_t letter, double size);

[[nodiscard]] double text_width(const std::string& text, double size = 12);

}  // namespace geodesica::report

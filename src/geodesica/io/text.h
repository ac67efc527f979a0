#pragma once

#include <string>
#include <string_view>

namespace geodesica::io {

/// As UTF-8, from an encoding that iconv knows. Throws InputError for bytes that it does not have.
[[nodiscard]] std::string decoded(std::string_view bytes, const std::string& encoding);

/// In Unicode's composed form, so that the two spellings of "é" are one. Throws InputError unless it is UTF-8.
[[nodiscard]] std::string normalized(std::string_view text);

/// Whether two names differ in their Unicode spelling at most. What an earlier release stored need not be UTF-8.
[[nodiscard]] bool same_name(std::string_view a, std::string_view b);

}  // namespace geodesica::io

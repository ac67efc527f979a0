#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace geodesica::io {

/// As UTF-8, from an encoding that iconv knows. Throws InputError for bytes that it does not have.
[[nodiscard]] std::string decoded(std::string_view bytes, const std::string& encoding);

/// In Unicode's composed form, so that the two spellings of "é" are one. Throws InputError unless it is UTF-8.
[[nodiscard]] std::string normalized(std::string_view text);

/// Whether two names differ in their Unicode spelling at most. What an earlier release stored need not be UTF-8.
[[nodiscard]] bool same_name(std::string_view a, std::string_view b);

/// A note for the user if two of the names differ only in letter case, in the form of their letters (such as full
/// width), or in a final period; else empty.
[[nodiscard]] std::string note_on_look_alikes(const std::vector<std::string>& names);

}  // namespace geodesica::io

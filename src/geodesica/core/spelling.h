#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace geodesica {

[[nodiscard]] std::string lower_case(std::string text);

/// The position of `name` among `names`. If it is not there, throws an InputError that calls it an unknown `kind`
/// and offers the nearest spelling, or else the list.
size_t find_name(std::string_view name, const std::vector<std::string>& names, std::string_view kind);

/// The position that `entry` stands for: a name, or an index that counts from `first`. It is refused if it is the name
/// of one and the index of another; "name:" or "index:" in front settles that.
[[nodiscard]] std::ptrdiff_t find_entry(std::string_view entry, const std::vector<std::string>& names,
                                        std::string_view kind, std::ptrdiff_t first = 0);

}  // namespace geodesica

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace geodesica {

[[nodiscard]] std::string lower_case(std::string text);

/// The position of `name` among `names`. If it is not there, throws an InputError that calls it an unknown `kind`
/// and offers the nearest spelling, or else the list.
size_t find_name(std::string_view name, const std::vector<std::string>& names, std::string_view kind);

}  // namespace geodesica

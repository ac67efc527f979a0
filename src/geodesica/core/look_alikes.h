#pragma once

#include <string>
#include <vector>

namespace geodesica {

/// A note for the user if some of the names differ only in the case of ASCII letters or in a final period; else empty.
[[nodiscard]] std::string note_on_look_alikes(const std::vector<std::string>& names);

}  // namespace geodesica

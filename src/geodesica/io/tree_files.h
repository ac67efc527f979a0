#pragma once

#include <string_view>

#include "geodesica/io/table.h"

// Hierarchies in the formats of biology, each as a table with the columns child and parent.

namespace geodesica::io {

[[nodiscard]] bool is_newick(std::string_view text);
/// Branch lengths, supports and comments are left out. A node without a name gets one: "#" and a number.
[[nodiscard]] Table newick_links(std::string_view text);

[[nodiscard]] bool is_obo(std::string_view text);
/// The `is_a` links between the ids of the terms that are not obsolete.
[[nodiscard]] Table obo_links(std::string_view text);

}  // namespace geodesica::io

#pragma once

#include <functional>

#include "geodesica/io/table.h"

namespace geodesica::io {

/// What a table is expected to hold.
enum class Content : std::uint8_t {
  data,    ///< Mostly numbers, under any header.
  points,  ///< The same, where rows such as 1, 2, 3 are typed by hand.
  links,   ///< Names, so that only a known header is one.
  labels,  ///< The same, in one column unless the header has more.
};

struct Layout {
  Content content = Content::data;
  /// Whether these cells, each as `name_key` gives it, are surely a header.
  std::function<bool(const std::vector<std::string>&)> is_header;
  std::optional<bool> header;  ///< Whether there is one, if the user has said so.
  std::string encoding;        ///< Empty for UTF-8.
};

/// Delimited text as people save it; docs/tables.md has the rules. The table has at least one row.
[[nodiscard]] Table read_table(std::string_view text, const Layout& layout);

}  // namespace geodesica::io

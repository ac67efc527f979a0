#pragma once

// What the first rows of a text tell of its table: the separator, the header, and where the rows start.

#include "geodesica/io/cells.h"
#include "geodesica/io/table_reader.h"

namespace geodesica::io {

struct Outline {
  char separator = ',';
  bool is_textual = false;  ///< Whether it holds links or labels.
  size_t width = 1;         ///< Of the usual row.
  size_t filled = 0;        ///< The same without empty columns at the end.
  bool starts_with_numbers = false;
  Record header{};  ///< Without cells if there is none.
  Index start = 0;  ///< The line of the first row.

  /// A line that starts with '#' is a row if it is full, and its column holds text.
  [[nodiscard]] bool is_comment(const Record& row) const;
};

/// The one that splits the most rows alike and frees the most numbers; a line break if none splits half of the rows.
[[nodiscard]] char find_separator(std::string_view text, const Layout& layout);

/// Throws InputError if it cannot be told whether a row is the header.
[[nodiscard]] Outline find_outline(std::string_view text, char separator, const Layout& layout);

/// Without the empty cells at its end.
[[nodiscard]] size_t filled_size(const Record& record);
/// Whether it starts with a '#' that is no value.
[[nodiscard]] bool is_hashed(const Record& record);
/// Markdown's line around a table that was copied from a page.
[[nodiscard]] bool is_fence(const Record& record);

}  // namespace geodesica::io

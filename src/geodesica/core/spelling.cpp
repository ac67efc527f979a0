#include "geodesica/core/spelling.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "geodesica/core/error.h"

namespace geodesica {
namespace {

/// Levenshtein's distance, blind to letter case.
size_t edit_distance(std::string_view a, std::string_view b) {
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (lower(letter) == lower(b[j - 1]) ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return text;
}

size_t find_name(std::string_view name, const std::vector<std::string>& names, std::string_view kind) {
  if (const auto found = std::ranges::find(names, name); found != names.end()) return found - names.begin();
  name = name.substr(0, 80);
  const auto nearest =
      std::ranges::min_element(names, {}, [&](const std::string& other) { return edit_distance(name, other); });
  // Two swapped letters count as two edits.
  if (nearest != names.end() && edit_distance(name, *nearest) <= (name.size() + 2) / 3 && name.size() > 2) {
    throw InputError("unknown {} '{}'; did you mean '{}'?", kind, name, *nearest);
  }
  constexpr std::ptrdiff_t listed = 24;
  throw InputError("unknown {} '{}'; choose among {}{}", kind, name,
                   fmt::join(names.begin(), names.begin() + std::min(listed, std::ssize(names)), ", "),
                   std::ssize(names) > listed ? ", …" : "");
}

}  // namespace geodesica

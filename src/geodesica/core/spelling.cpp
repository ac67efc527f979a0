#include "geodesica/core/spelling.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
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

std::ptrdiff_t find_entry(std::string_view entry, const std::vector<std::string>& names, std::string_view kind,
                          std::ptrdiff_t first) {
  const bool is_name = entry.starts_with("name:");
  const bool is_index = entry.starts_with("index:");
  if (is_name || is_index) entry.remove_prefix(entry.find(':') + 1);
  std::ptrdiff_t number = 0;
  const auto [end, fault] = std::from_chars(entry.begin(), entry.end(), number);
  const bool is_number = !is_name && fault == std::errc() && end == entry.end();
  const auto named = is_index ? 0 : std::ranges::count(names, entry);
  if (is_number && number >= first && number - first < std::ssize(names)) {
    if (named == 0 || names[number - first] == entry) return number - first;
    throw InputError("{0} is the name of one {1} and the index of another; write 'name:{0}' or 'index:{0}'", entry,
                     kind);
  }
  if (named == 0 && (is_number || is_index)) {
    throw InputError("there is no {} {}; give a name, or a number from {} to {}", kind, entry.substr(0, 80), first,
                     first + std::ssize(names) - 1);
  }
  if (named > 1) throw InputError("'{}' is the name of more than one {}; give an index", entry, kind);
  return static_cast<std::ptrdiff_t>(find_name(entry, names, kind));
}

}  // namespace geodesica

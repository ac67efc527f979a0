#include "geodesica/core/diagnostic.h"

#include <fmt/core.h>

namespace geodesica {
namespace {

/// ASCII's separators, which no message has otherwise.
constexpr char option_start = '\x1c';
constexpr char option_value = '\x1d';
constexpr char option_end = '\x1e';

}  // namespace

std::string option(std::string_view name, std::string_view value) {
  return fmt::format("{}{}{}{}{}", option_start, name, option_value, value, option_end);
}

std::string switch_option(std::string_view name) { return fmt::format("{}{}{}", option_start, name, option_end); }

std::string as_flag(const Option& option) {
  const bool is_plain = option.value.find_first_of(" \"$&()*;<>?|") == std::string::npos;
  return "--" + option.name + (option.value.empty() ? "" : is_plain ? " " + option.value : " '" + option.value + "'");
}

std::string Diagnostic::spelled(const std::function<std::string(const Option&)>& spell) const {
  std::string line = place.empty() ? "" : place + ": ";
  for (std::string_view rest = text;;) {
    const size_t start = rest.find(option_start);
    const size_t end = rest.find(option_end, start);
    if (end == std::string_view::npos) return line.append(rest);
    const std::string inner(rest.substr(start + 1, end - start - 1));
    const size_t cut = inner.find(option_value);
    line += rest.substr(0, start);
    line +=
        spell(cut == std::string::npos ? Option{inner, "", true} : Option{inner.substr(0, cut), inner.substr(cut + 1)});
    rest.remove_prefix(end + 1);
  }
}

Diagnostic within(std::string_view place, Diagnostic diagnostic) {
  if (!place.empty()) diagnostic.place.insert(0, fmt::format("{}{}", place, diagnostic.place.empty() ? "" : ": "));
  return diagnostic;
}

}  // namespace geodesica

#include "geodesica/io/text.h"

#include <iconv.h>
#include <utf8proc.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <memory>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "geodesica/core/error.h"

namespace geodesica::io {
namespace {

std::optional<std::string> composed(std::string_view text, int options = 0) {
  utf8proc_uint8_t* result = nullptr;
  const auto size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &result,
                                 static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | options));
  const std::unique_ptr<void, void (*)(void*)> owner(result, std::free);
  return size < 0 ? std::nullopt : std::optional(std::string(reinterpret_cast<const char*>(result), size));
}

}  // namespace

std::string decoded(std::string_view bytes, const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (std::bit_cast<std::intptr_t>(converter) == -1)
    throw InputError("unknown encoding '{}'; give one such as cp1252 or UTF-16", encoding);
  const std::unique_ptr<void, int (*)(iconv_t)> owner(converter, iconv_close);
  std::string text(4 * bytes.size(), '\0');  // No character takes more in UTF-8.
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  const bool failed = iconv(converter, &in, &unread, &out, &room) == SIZE_MAX;
  text.resize(text.size() - room);
  if (failed)
    throw InputError("line {}: this is not {}; give the file's own encoding", std::ranges::count(text, '\n') + 1,
                     encoding);
  return text;
}

std::string normalized(std::string_view text) {
  if (std::optional<std::string> result = composed(text)) return *std::move(result);
  throw InputError("this is not UTF-8; save the file as UTF-8, or give its {}, such as cp1252", option("encoding"));
}

bool same_name(std::string_view a, std::string_view b) {
  return composed(a).value_or(std::string(a)) == composed(b).value_or(std::string(b));
}

std::string note_on_look_alikes(const std::vector<std::string>& names) {
  std::unordered_set<std::string_view> seen;
  std::unordered_map<std::string, std::string_view> spellings;
  for (const std::string& name : names) {
    if (!seen.insert(name).second) continue;
    std::string plain = composed(name, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD).value_or(name);
    if (plain.ends_with('.')) plain.pop_back();
    if (const auto [first, is_new] = spellings.try_emplace(std::move(plain), name); !is_new)
      return fmt::format("'{}' and '{}' are kept apart; if they mean the same, spell them alike", first->second, name);
  }
  return {};
}

}  // namespace geodesica::io

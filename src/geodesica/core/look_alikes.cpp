#include "geodesica/core/look_alikes.h"

#include <fmt/format.h>

#include <unordered_map>

#include "geodesica/core/spelling.h"

namespace geodesica {

std::string note_on_look_alikes(const std::vector<std::string>& names) {
  std::unordered_map<std::string, const std::string*> spellings;
  for (const std::string& name : names) {
    std::string plain = lower_case(name);
    if (plain.ends_with('.')) plain.pop_back();
    const std::string& first = *spellings.try_emplace(std::move(plain), &name).first->second;
    if (first != name)
      return fmt::format("'{}' and '{}' are kept apart; if they mean the same, spell them alike", first, name);
  }
  return {};
}

}  // namespace geodesica

#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string_view>
#include <utility>

namespace geodesica {

/// Something the caller supplied is wrong. The message is one line: the place, the fault and the cure.
class InputError : public std::runtime_error {
 public:
  /// Formats the message as `fmt::format` does.
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// Runs `work`, and puts "place: " before the message of any InputError that it throws.
template <class Work>
auto with_place(std::string_view place, Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (const InputError& error) {
    throw InputError("{}: {}", place, error.what());
  }
}

}  // namespace geodesica

#pragma once

#include <fmt/core.h>

#include <memory>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "geodesica/core/diagnostic.h"

namespace geodesica {

/// Something the caller supplied is wrong. The message is one line: the place, the fault and the cure.
class InputError : public std::runtime_error {
 public:
  /// Formats the message as `fmt::format` does.
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : InputError(Diagnostic{fmt::format(format, std::forward<Args>(args)...), Severity::error, {}}) {}
  /// `what` then spells its options as flags.
  explicit InputError(Diagnostic diagnostic)
      : std::runtime_error(diagnostic.spelled()), diagnostic_(std::make_shared<Diagnostic>(std::move(diagnostic))) {}

  /// The same as a value.
  [[nodiscard]] const Diagnostic& diagnostic() const { return *diagnostic_; }

 private:
  std::shared_ptr<const Diagnostic> diagnostic_;
};

/// Runs `work`, and puts "place: " before the message of any InputError that it throws.
template <class Work>
auto with_place(std::string_view place, Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (const InputError& error) {
    throw InputError(within(place, error.diagnostic()));
  }
}

}  // namespace geodesica

#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace geodesica {

enum class Severity : std::uint8_t {
  info,     ///< What came of the input, with no choice in it.
  note,     ///< A choice that was made unasked.
  warning,  ///< The result may not be what was wanted.
  error,    ///< There is no result.
};

/// A setting that settles a diagnostic, by its name on the command line.
struct Option {
  std::string name;
  std::string value;  ///< Empty if that is the user's to choose.
  bool is_switch = false;
};

/// "--header yes"
[[nodiscard]] std::string as_flag(const Option& option);

/// Something to tell the user. Each front end spells the options in its own way.
struct Diagnostic {
  /// "place: text"
  [[nodiscard]] std::string spelled(const std::function<std::string(const Option&)>& spell = as_flag) const;

  std::string text;  ///< It names options as `option` and `switch_option` give them.
  Severity severity = Severity::note;
  std::string place;  ///< Such as "data.csv: line 3".
};
using Diagnostics = std::vector<Diagnostic>;

/// What stands for an option in the text of a diagnostic or an error.
[[nodiscard]] std::string option(std::string_view name, std::string_view value = {});
/// The same for one that takes no value.
[[nodiscard]] std::string switch_option(std::string_view name);

/// The diagnostic with a wider place before its own.
[[nodiscard]] Diagnostic within(std::string_view place, Diagnostic diagnostic);

}  // namespace geodesica

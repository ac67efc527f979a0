#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "geodesica/core/array.h"

namespace geodesica::cli {

/// Thrown by `Arguments::parse` once it has printed the help.
struct HelpShown {};

/// One command's part of the command line. A command declares its arguments, then calls `parse` to fill them.
/// A variable's first value is its default. Names that start with '-' are options.
class Arguments {
 public:
  Arguments(const std::string& command, const std::string& summary, std::vector<std::string> words);
  ~Arguments();

  /// T is std::string, double, Index, bool (a flag), or a vector of strings or of indices (a repeatable option).
  template <class T>
  void optional(const std::string& name, T& value, const std::string& help);
  template <class T>
  void required(const std::string& name, T& value, const std::string& help);
  /// A file or a folder to write. It is refused if it would replace what another argument names.
  void output(const std::string& name, std::string& value, const std::string& help);
  void output(const std::string& name, std::vector<std::string>& values, const std::string& help);
  void required_output(const std::string& name, std::string& value, const std::string& help);
  /// An option whose value is one of `choices`, in any letter case.
  void choice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
              const std::string& help);

  /// Runs `work` once the variables are filled.
  void after_parse(std::function<void()> work) { after_parse_.push_back(std::move(work)); }

  /// Throws InputError for bad usage. `example` follows the command's name in the help.
  void parse(const std::string& example);

  [[nodiscard]] bool given(const std::string& name) const;
  [[nodiscard]] bool json() const { return json_; }

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
  std::vector<std::function<void()>> after_parse_;
  bool json_ = false;
};

}  // namespace geodesica::cli

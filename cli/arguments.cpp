#include "cli/arguments.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/overwriting.h"
#include "geodesica/core/error.h"
#include "geodesica/core/parallel.h"

namespace geodesica::cli {

struct Arguments::Parser {
  CLI::App app;
  std::vector<std::string> words;
  std::set<const CLI::Option*> outputs;

  template <class T>
  CLI::Option* add(const std::string& name, T& value, const std::string& help) {
    if constexpr (std::is_same_v<T, bool>) {
      return app.add_flag(name, value, help);
    } else {
      // Each use of a repeatable option takes one word, so that it cannot swallow a positional argument.
      CLI::Option* option = app.add_option(name, value, help);
      return name.starts_with('-') ? option->allow_extra_args(false) : option;
    }
  }
};

Arguments::Arguments(const std::string& command, const std::string& summary, std::vector<std::string> words)
    : parser_(std::make_unique<Parser>()) {
  parser_->app.name("geodesica " + command)->description(summary);
  parser_->words = std::move(words);
}

Arguments::~Arguments() = default;

template <class T>
void Arguments::optional(const std::string& name, T& value, const std::string& help) {
  CLI::Option* option = parser_->add(name, value, help);
  // NaN stands for a default that is worked out later.
  if constexpr (std::is_same_v<T, double>) {
    if (std::isnan(value)) return;
  }
  if (value != T{}) option->capture_default_str();
  if constexpr (std::is_same_v<T, std::vector<Index>>) option->delimiter(',');
}

template <class T>
void Arguments::required(const std::string& name, T& value, const std::string& help) {
  parser_->add(name, value, help)->required();
}

template void Arguments::optional(const std::string&, std::string&, const std::string&);
template void Arguments::optional(const std::string&, double&, const std::string&);
template void Arguments::optional(const std::string&, Index&, const std::string&);
template void Arguments::optional(const std::string&, bool&, const std::string&);
template void Arguments::optional(const std::string&, std::vector<std::string>&, const std::string&);
template void Arguments::optional(const std::string&, std::vector<Index>&, const std::string&);
template void Arguments::required(const std::string&, std::string&, const std::string&);
template void Arguments::required(const std::string&, Index&, const std::string&);

void Arguments::output(const std::string& name, std::string& value, const std::string& help) {
  parser_->outputs.insert(parser_->add(name, value, help));
}

void Arguments::required_output(const std::string& name, std::string& value, const std::string& help) {
  parser_->outputs.insert(parser_->add(name, value, help)->required());
}

void Arguments::output(const std::string& name, std::vector<std::string>& values, const std::string& help) {
  parser_->outputs.insert(parser_->add(name, values, help));
}

void Arguments::choice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
                       const std::string& help) {
  parser_->add(name, value, help)->capture_default_str()->transform(CLI::IsMember(choices, CLI::ignore_case));
}

void Arguments::parse(const std::string& example) {
  CLI::App& app = parser_->app;
  Index threads = 0;
  optional("--threads", threads, "Threads to use; by default one for each core. Results do not depend on it");
  optional("--json", json_, "Print results as JSON, not as CSV");
  app.footer(fmt::format("Example:\n  {} {}", app.get_name(), example));
  try {
    app.parse(std::vector(parser_->words.rbegin(), parser_->words.rend()));
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app.help());
    throw HelpShown();
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; see '{} --help'", error.what(), app.get_name());
  }
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  for (const CLI::Option* option : app.get_options())
    std::ranges::copy(option->results(), std::back_inserter(parser_->outputs.contains(option) ? outputs : inputs));
  require_inputs_safe(inputs, outputs);
  if (threads < 0 || threads > 4096) throw InputError("--threads is {}; give a number from 1 to 4096", threads);
  set_thread_count(static_cast<int>(threads));
  for (const std::function<void()>& work : after_parse_) work();
}

bool Arguments::given(const std::string& name) const { return parser_->app.count(name) > 0; }

}  // namespace geodesica::cli

#pragma once

#include <filesystem>
#include <string>

namespace geodesica::cli {

/// Ends a command whose work can be resumed.
struct Interrupted {
  int signal;
};

/// While it lives, Ctrl-C or a request to terminate waits for `check`, so that a checkpoint can be written.
class Interruption {
 public:
  Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  /// Throws Interrupted if a signal has come.
  void check() const;
};

/// The folder that holds an output's checkpoint: beside it, or inside one that `io::is_pinned`.
[[nodiscard]] std::filesystem::path checkpoint_for(const std::string& output);

}  // namespace geodesica::cli

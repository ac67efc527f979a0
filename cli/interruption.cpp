#include "cli/interruption.h"

#include <unistd.h>

#include <csignal>

#include "geodesica/io/file.h"

namespace geodesica::cli {
namespace {

volatile std::sig_atomic_t received = 0;

void note(int signal) {
  received = signal;
  alarm(10);  // Ends the program if the work does not come to a check.
}

}  // namespace

Interruption::Interruption() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, note);
}

Interruption::~Interruption() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);
}

void Interruption::check() const {
  if (received != 0) throw Interrupted{received};
}

std::filesystem::path checkpoint_for(const std::string& output) {
  std::filesystem::path path = std::filesystem::absolute(output).lexically_normal();
  if (io::is_pinned(path)) return path / io::inner_checkpoint;
  return (path.has_filename() ? path : path.parent_path()).concat(".checkpoint");
}

}  // namespace geodesica::cli

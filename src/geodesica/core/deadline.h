#pragma once

#include <chrono>

namespace geodesica {

/// The moment at which a time limit ends.
class Deadline {
 public:
  /// `seconds` from now; infinity never passes.
  explicit Deadline(double seconds) : seconds_(seconds) {}

  [[nodiscard]] double remaining() const {
    return seconds_ - std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }
  [[nodiscard]] bool passed() const { return remaining() <= 0; }

 private:
  double seconds_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace geodesica

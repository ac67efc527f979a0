#pragma once

#include <atomic>
#include <exception>
#include <thread>

#include "geodesica/core/deadline.h"
#include "geodesica/core/progress.h"

namespace geodesica {

/// Thrown by `Watchdog::check`. Whoever set the time limit catches it, and gives the best results so far.
struct TimeIsUp {};

/// Bounds all work that its thread starts while it lives, however deep in the library: `parallel_for` and every long
/// loop call `check` between their blocks. A watchdog inside another ends no later than that one.
class Watchdog {
 public:
  explicit Watchdog(double seconds, Progress progress = {});
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  /// Tells the progress function, and keeps the figures for `check`.
  void report(Index done, Index total);

  /// Throws TimeIsUp past the limit. Now and then it repeats the last report, so that the progress function can
  /// cancel the work by throwing; the other threads then throw the same.
  static void check();
  [[nodiscard]] static bool expired() { return remaining() <= 0; }
  /// In seconds; infinite under no watchdog.
  [[nodiscard]] static double remaining();

  /// True for the first caller under the outermost watchdog, who may decode one more batch past the limit.
  [[nodiscard]] static bool claim_last_batch();

  /// Puts this thread under another thread's watchdog, or under none, while it lives.
  class Scope {
   public:
    explicit Scope(Watchdog* watchdog = nullptr);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Watchdog* before_;
  };
  [[nodiscard]] static Watchdog* current();

 private:
  Watchdog* outer_;
  Watchdog* reporter_;  ///< The innermost one that has a progress function.
  Deadline deadline_;
  Progress progress_;
  Deadline next_report_;
  Index done_ = 0;
  Index total_ = 1;
  bool last_batch_claimed_ = false;
  std::thread::id owner_ = std::this_thread::get_id();
  std::atomic<bool> cancelled_ = false;
  std::exception_ptr cancellation_;
};

/// Runs `work`. False if the time was up before it ended.
template <class Work>
bool in_time(const Work& work) {
  try {
    Watchdog::check();
    work();
  } catch (const TimeIsUp&) {
    return false;
  }
  return true;
}

}  // namespace geodesica

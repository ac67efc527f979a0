#include "geodesica/core/watchdog.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace geodesica {
namespace {

/// In seconds: short against the one within which Ctrl-C is answered.
constexpr double report_interval = 0.05;

thread_local Watchdog* innermost = nullptr;

}  // namespace

Watchdog::Watchdog(double seconds, Progress progress)
    : outer_(std::exchange(innermost, this)),
      reporter_(progress || outer_ == nullptr ? this : outer_->reporter_),
      deadline_(outer_ != nullptr ? std::min(seconds, outer_->deadline_.remaining()) : seconds),
      progress_(std::move(progress)),
      next_report_(0) {}

Watchdog::~Watchdog() { innermost = outer_; }

void Watchdog::report(Index done, Index total) {
  done_ = done;
  total_ = total;
  next_report_ = Deadline(report_interval);
  // The progress function may call this library itself.
  const Scope unwatched;
  if (progress_) progress_(done, total);
  if (reporter_ != this && reporter_->next_report_.passed()) reporter_->report(reporter_->done_, reporter_->total_);
}

void Watchdog::check() {
  if (innermost == nullptr) return;
  Watchdog& reporter = *innermost->reporter_;
  if (reporter.cancelled_) std::rethrow_exception(reporter.cancellation_);
  if (reporter.owner_ == std::this_thread::get_id() && reporter.next_report_.passed()) {
    try {
      reporter.report(reporter.done_, reporter.total_);
    } catch (...) {
      reporter.cancellation_ = std::current_exception();
      reporter.cancelled_ = true;
      throw;
    }
  }
  if (expired()) throw TimeIsUp();
}

double Watchdog::remaining() { return innermost != nullptr ? innermost->deadline_.remaining() : HUGE_VAL; }

bool Watchdog::claim_last_batch() {
  Watchdog* outermost = innermost;
  while (outermost != nullptr && outermost->outer_ != nullptr) outermost = outermost->outer_;
  return outermost == nullptr || !std::exchange(outermost->last_batch_claimed_, true);
}

Watchdog::Scope::Scope(Watchdog* watchdog) : before_(std::exchange(innermost, watchdog)) {}
Watchdog::Scope::~Scope() { innermost = before_; }

Watchdog* Watchdog::current() { return innermost; }

}  // namespace geodesica

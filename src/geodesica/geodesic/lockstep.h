#pragma once

// Solvers are written for one problem, as coroutines that await the metric. Many of them advance in rounds, so that
// the metric sees one large batch a round.

#include "geodesica/core/progress.h"
#include "geodesica/geodesic/metric.h"
#include "geodesica/geodesic/task.h"

namespace geodesica {

/// One problem's line to the metric. Each call is to be awaited.
class Oracle {
 public:
  struct Request : std::suspend_always {
    void await_suspend(std::coroutine_handle<> caller) const { oracle->waiting_ = caller; }
    Oracle* oracle;
  };

  [[nodiscard]] Request measure(std::span<Polyline> lines) {
    for (const Polyline& line : lines)
      measured_ += (line.weights.size() > 0 ? 2 : 1) * (line.segments() + (line.memo[0].empty() ? 1 : -1));
    lines_ = lines;
    return {{}, this};
  }
  [[nodiscard]] Request measure(Polyline& line) { return measure(std::span(&line, 1)); }

  /// Runs `work` between two rounds, on the thread that may call the metric.
  [[nodiscard]] Request run(const std::function<void()>& work) {
    work_ = &work;
    return {{}, this};
  }

  /// Replaces each point by its tensor.
  [[nodiscard]] Request to_tensors(Matrix& points) {
    points_ = &points;
    return {{}, this};
  }

  /// The passes of the decoder that this problem has cost. One without the adjoint counts half.
  [[nodiscard]] Index measured() const { return measured_ / 2; }

 private:
  friend class Lockstep;

  std::coroutine_handle<> waiting_;
  std::span<Polyline> lines_;
  const std::function<void()>* work_ = nullptr;
  Matrix* points_ = nullptr;
  Index measured_ = 0;  ///< In halves.
};

/// Advances problems together, and starts a new one whenever one ends.
class Lockstep {
 public:
  /// Progress counts the problems that have ended. Of fewer than this, it counts hundredths, so that it keeps moving.
  static constexpr Index fewest_counted = 10;

  explicit Lockstep(const Metric& metric, Progress progress = {}) : metric_(metric), progress_(std::move(progress)) {}

  /// Sets each `results[i]` to that of the Task `start(oracle, i)`. When the watchdog's time is up, the problems that
  /// have not ended are dropped, and their entries stay as they are.
  template <class Result, class Start>
  void solve(std::vector<Result>& results, const Start& start) const {
    run(std::ssize(results), [&](Oracle& oracle, Index i) { return store(start(oracle, i), results[i]); });
  }

 private:
  template <class T>
  static Task<bool> store(Task<T> task, T& result) {
    result = co_await task;
    co_return true;
  }

  void run(Index count, const std::function<Task<bool>(Oracle&, Index)>& start) const;
  void answer(std::span<Oracle* const> oracles) const;

  const Metric& metric_;
  Progress progress_;
};

}  // namespace geodesica

#pragma once

// Solvers are written for one problem, as coroutines that await the metric. Many of them advance in rounds, so that
// the metric sees one large batch a round.

#include "geodesica/core/progress.h"
#include "geodesica/geodesic/metric.h"
#include "geodesica/geodesic/task.h"

namespace geodesica {

/// One problem's line to the metric. Each call is to be awaited.
class Probe {
 public:
  struct Request : std::suspend_always {
    void await_suspend(std::coroutine_handle<> caller) const { probe->waiting_ = caller; }
    Probe* probe;
  };

  [[nodiscard]] Request measure(std::span<Polyline> lines) {
    lines_ = lines;
    return {{}, this};
  }
  [[nodiscard]] Request measure(Polyline& line) { return measure(std::span(&line, 1)); }

  /// Runs `work` between two rounds, on the thread that may call the metric.
  [[nodiscard]] Request call(const std::function<void()>& work) {
    work_ = &work;
    return {{}, this};
  }

  /// Replaces each point by its tensor.
  [[nodiscard]] Request to_tensors(Matrix& points) {
    points_ = &points;
    return {{}, this};
  }

 private:
  friend class Lockstep;

  std::coroutine_handle<> waiting_;
  std::span<Polyline> lines_;
  const std::function<void()>* work_ = nullptr;
  Matrix* points_ = nullptr;
};

/// Advances problems together, and starts a new one whenever one ends.
class Lockstep {
 public:
  explicit Lockstep(const Metric& metric, Progress progress = {}) : metric_(metric), progress_(std::move(progress)) {}

  /// The results of `start(probe, i)`, a Task, for each i in [0, count).
  template <class Start>
  auto solve(Index count, const Start& start) const {
    std::vector<decltype(start(std::declval<Probe&>(), 0).await_resume())> results(count);
    run(count, [&](Probe& probe, Index i) { return store(start(probe, i), results[i]); });
    return results;
  }

 private:
  template <class T>
  static Task<bool> store(Task<T> task, T& result) {
    result = co_await task;
    co_return true;
  }

  void run(Index count, const std::function<Task<bool>(Probe&, Index)>& start) const;
  void answer(std::span<Probe* const> probes) const;

  const Metric& metric_;
  Progress progress_;
};

}  // namespace geodesica

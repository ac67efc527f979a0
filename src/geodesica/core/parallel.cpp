#include "geodesica/core/parallel.h"

#include <pthread.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "geodesica/core/error.h"
#include "geodesica/core/watchdog.h"

namespace geodesica {
namespace {

/// A fork copies TBB's locks as they are, but not the threads that hold them. So once TBB's workers have run, a child
/// keeps away from it.
std::atomic<bool>& lost_its_workers() {
  static std::atomic<bool> lost = false;
  return lost;
}

}  // namespace

void set_thread_count(int count) {
  if (count < 0 || count > 4096) throw InputError("{} threads; give 1 to 4096, or 0 for one for each core", count);
  if (lost_its_workers()) return;
  static std::unique_ptr<tbb::global_control> limit;
  limit.reset();
  if (count > 0) limit = std::make_unique<tbb::global_control>(tbb::global_control::max_allowed_parallelism, count);
}

int thread_count() {
  if (lost_its_workers()) return 1;
  return std::min(static_cast<int>(tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism)),
                  tbb::this_task_arena::max_concurrency());
}

void parallel_for(Index count, const std::function<void(Index)>& work) {
  std::atomic<Index> next = 0;
  const auto drain = [&, watchdog = Watchdog::current()](Index /*worker*/) {
    const Watchdog::Scope watched(watchdog);
    for (Index i = next++; i < count; i = next++) {
      Watchdog::check();
      work(i);
    }
  };
  const Index workers = std::min<Index>(count, thread_count());
  if (workers <= 1) {
    drain(0);
    return;
  }
#ifdef __SANITIZE_THREAD__
  // The thread sanitizer cannot see how TBB orders its work, so that build starts plain threads.
  std::vector<std::future<void>> others;
  for (Index worker = 1; worker < workers; ++worker) others.push_back(std::async(std::launch::async, drain, worker));
  drain(0);
  for (std::future<void>& other : others) other.get();
#else
  [[maybe_unused]] static const int watches_forks = pthread_atfork(nullptr, nullptr, [] { lost_its_workers() = true; });
  // Isolation keeps a waiting thread from taking up outer work that needs a lock it holds.
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(Index{0}, workers, drain, tbb::simple_partitioner()); });
#endif
}

}  // namespace geodesica

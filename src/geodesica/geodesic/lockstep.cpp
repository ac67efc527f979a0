#include "geodesica/geodesic/lockstep.h"

#include <algorithm>
#include <list>

#include "geodesica/core/parallel.h"
#include "geodesica/core/watchdog.h"

namespace geodesica {
namespace {

/// What a pair costs on the benchmark's decoders.
constexpr Index usual_rows = 300;

}  // namespace

void Lockstep::run(Index count, const std::function<Task<bool>(Oracle&, Index)>& start) const {
  struct Running {
    Running(const std::function<Task<bool>(Oracle&, Index)>& begin, Index index) : task(begin(oracle, index)) {
      oracle.waiting_ = task.handle();
    }
    Oracle oracle;
    Task<bool> task;
  };
  // A problem's memory grows with the dimension.
  const Index wave = std::clamp<Index>(16384 / metric_.dim(), 16, 256);
  std::list<Running> jobs;
  std::vector<Oracle*> oracles;
  Watchdog watchdog(HUGE_VAL, progress_);
  Index started = 0;
  const auto round = [&] {
    while (started < count && std::ssize(jobs) < wave) oracles.push_back(&jobs.emplace_back(start, started++).oracle);
    parallel_for(std::ssize(oracles), [&](Index i) { oracles[i]->waiting_.resume(); });
    jobs.remove_if([](Running& job) { return job.task.handle().done() && job.task.await_resume(); });
    oracles.clear();
    for (Running& job : jobs) oracles.push_back(&job.oracle);
    answer(oracles);
    const Index done = started - std::ssize(jobs);
    if (count >= fewest_counted) return watchdog.report(done, count);
    // How long a problem will take is not known. Its share nears 100 hundredths, and is half at the usual cost.
    Index hundredths = 100 * done;
    for (const Oracle* oracle : oracles) hundredths += 100 * oracle->measured() / (oracle->measured() + usual_rows);
    watchdog.report(hundredths, 100 * count);
  };
  while ((started < count || !jobs.empty()) && in_time(round)) {
  }
}

void Lockstep::answer(std::span<Oracle* const> oracles) const {
  std::vector<Polyline*> lines;
  std::vector<Matrix*> point_sets;
  Index point_count = 0;
  for (Oracle* oracle : oracles) {
    for (Polyline& line : std::exchange(oracle->lines_, {})) lines.push_back(&line);
    if (const auto* work = std::exchange(oracle->work_, nullptr)) (*work)();
    if (Matrix* points = std::exchange(oracle->points_, nullptr))
      point_count += point_sets.emplace_back(points)->rows();
  }
  if (!lines.empty()) metric_.measure(lines);
  if (point_sets.empty()) return;

  Matrix points(point_count, metric_.dim());
  Index row = 0;
  for (const Matrix* set : point_sets) points.middleRows(std::exchange(row, row + set->rows()), set->rows()) = *set;
  const Matrix tensors = metric_.tensors(points);
  row = 0;
  for (Matrix* set : point_sets) *set = tensors.middleRows(std::exchange(row, row + set->rows()), set->rows());
}

}  // namespace geodesica

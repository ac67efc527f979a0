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

void Lockstep::run(Index count, const std::function<Task<bool>(Probe&, Index)>& start) const {
  struct Running {
    Running(const std::function<Task<bool>(Probe&, Index)>& begin, Index index) : task(begin(probe, index)) {
      probe.waiting_ = task.handle();
    }
    Probe probe;
    Task<bool> task;
  };
  // A problem's memory grows with the dimension.
  const Index wave = std::clamp<Index>(16384 / metric_.dim(), 16, 256);
  std::list<Running> jobs;
  std::vector<Probe*> probes;
  Watchdog watchdog(HUGE_VAL, progress_);
  Index started = 0;
  const auto round = [&] {
    while (started < count && std::ssize(jobs) < wave) probes.push_back(&jobs.emplace_back(start, started++).probe);
    parallel_for(std::ssize(probes), [&](Index i) { probes[i]->waiting_.resume(); });
    jobs.remove_if([](Running& job) { return job.task.handle().done() && job.task.await_resume(); });
    probes.clear();
    for (Running& job : jobs) probes.push_back(&job.probe);
    answer(probes);
    const Index done = started - std::ssize(jobs);
    if (count >= fewest_counted) return watchdog.report(done, count);
    // How long a problem will take is not known. Its share nears 100 hundredths, and is half at the usual cost.
    Index hundredths = 100 * done;
    for (const Probe* probe : probes) hundredths += 100 * probe->measured() / (probe->measured() + usual_rows);
    watchdog.report(hundredths, 100 * count);
  };
  while ((started < count || !jobs.empty()) && in_time(round)) {
  }
}

void Lockstep::answer(std::span<Probe* const> probes) const {
  std::vector<Polyline*> lines;
  std::vector<Matrix*> point_sets;
  Index point_count = 0;
  for (Probe* probe : probes) {
    for (Polyline& line : std::exchange(probe->lines_, {})) lines.push_back(&line);
    if (const auto* work = std::exchange(probe->work_, nullptr)) (*work)();
    if (Matrix* points = std::exchange(probe->points_, nullptr)) point_count += point_sets.emplace_back(points)->rows();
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

#include "geodesica/workflows/paths.h"

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/latent/steering_effect.h"
#include "geodesica/trajectory/gaps.h"

namespace geodesica {
namespace {

void note_strays(const std::vector<Path>& paths, Diagnostics& notes) {
  const auto count = std::ranges::count_if(paths, [](const Path& path) { return path.reach > Path::stray_reach; });
  if (count == 0) return;
  const auto farthest = std::ranges::max_element(paths, {}, &Path::reach);
  notes.push_back(
      {fmt::format("{} path(s) leave the region of the codes, where the decoder may not be trained; pair {} "
                   "goes {:.3g} times as far out as its edge. Unless their ends lie there, raise {}",
                   count, farthest - paths.begin(), farthest->reach, option("tether"))});
}

}  // namespace

FoundPaths find_paths(const Manifold& manifold, const Matrix& codes, const PathJob& job) {
  const bool follows_data = job.through_data != nullptr;
  if (job.initial && (follows_data || job.via.rows() > 0)) {
    throw InputError("{} and {} both say where a path goes; give one of them", option("initial"),
                     follows_data ? switch_option("through-data") : option("via"));
  }
  validate(job.solver);
  const Watchdog watchdog(job.solver.time_limit);
  FoundPaths found{follows_data  ? job.through_data->paths(job.from, job.via, job.to, job.solver)
                   : job.initial ? manifold.paths_beside(job.from, job.to, *job.initial, job.solver)
                                 : paths_via(manifold, job.from, job.via, job.to, job.solver)};
  if (const std::string gaps = gap_note(codes, found.paths); !gaps.empty()) {
    found.notes.push_back(
        {gaps + "; " +
         (follows_data ? "no chain of codes leads around" : switch_option("through-data") + " follows them")});
  }
  note_strays(found.paths, found.notes);
  if (job.plain == nullptr) return found;
  in_time([&] {
    if (const std::optional<SteeringEffect> effect = steering_effect(*job.plain, manifold, found.paths))
      found.notes.push_back({effect->text(), effect->is_negligible() ? Severity::warning : Severity::info});
  });
  return found;
}

}  // namespace geodesica

#include "geodesica/workflows/trends.h"

#include <algorithm>

#include "geodesica/core/watchdog.h"
#include "geodesica/trajectory/pseudotime.h"

namespace geodesica {

PathJob journey(const Manifold& manifold, const Matrix& codes, const JourneyOptions& options) {
  const Index root = central_code(manifold, codes, options.roots);
  const Matrix to = codes(late_codes(manifold, codes, root, options.ends, options.paths), Eigen::all);
  return {codes.row(root).replicate(to.rows(), 1), to};
}

FoundTrends trends_along(const Space& space, const Manifold& manifold, const TrendOptions& options) {
  PathJob job = journey(manifold, space.codes(), options.journey);
  std::optional<ThroughData> routes;
  if (!options.shortest) job.through_data = &routes.emplace(manifold, space.codes());
  job.solver = options.solver;
  FoundPaths found = find_paths(manifold, space.codes(), job);
  const auto is_late = [](const Path& path) { return path.status == Status::time_limit && std::isnan(path.length); };
  if (std::ranges::all_of(found.paths, is_late)) throw TimeIsUp();
  const Watchdog::Scope unwatched;
  return {find_trends(space, found.paths, options.frames, options.data), std::move(found.paths),
          std::move(found.notes)};
}

}  // namespace geodesica

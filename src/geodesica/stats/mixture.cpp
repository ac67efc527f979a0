#include "geodesica/stats/mixture.h"

#include "geodesica/core/watchdog.h"
#include "geodesica/stats/gaussians.h"

namespace geodesica::stats {

Rows Mixture::log_joint(const Matrix& points, const SolverOptions& options) const {
  if (!is_flat) return land_log_joint(manifold, components, points, options);
  const Watchdog watchdog(options.time_limit, options.progress);
  Rows rows{Matrix::Constant(points.rows(), std::ssize(components), std::nan("")),
            Vector::Constant(points.rows(), std::nan("")), std::vector(points.rows(), Status::time_limit)};
  in_time([&] { rows = gaussian_log_joint(manifold, components, points); });
  return rows;
}

Matrix Mixture::sample(Index component, Index count, const ClusterOptions& options) const {
  const Land& chosen = components.at(component);
  if (!(chosen.weight > 0)) return Matrix::Constant(count, chosen.center.size(), std::nan(""));
  const std::uint64_t seed = options.seed + component;
  return is_flat ? sample_gaussian(chosen, count, seed) : sample_land(manifold, chosen, count, {options.solver, seed});
}

}  // namespace geodesica::stats

#include "geodesica/workflows/mixtures.h"

#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/fitting/gmm.h"
#include "geodesica/stats/gaussians.h"
#include "geodesica/stats/mixture.h"

namespace geodesica {
namespace {

std::vector<Land> fit_components(const Manifold& manifold, const Matrix& points, const MixtureOptions& options) {
  if (options.is_flat) {
    const Watchdog::Scope unwatched;  // The fit decodes nothing.
    return fit_gaussians(manifold, points, options.components, options.cluster.seed);
  }
  ClusterOptions part = options.cluster;
  if (options.places_points) part.solver.time_limit = std::max(0.75 * Watchdog::remaining(), 0.0);
  return fit_lands(manifold, points, options.components, part);
}

}  // namespace

Status worst_path(const std::vector<Status>& paths, const std::vector<Index>& members, Index cluster) {
  Status worst = Status::converged;
  for (size_t i = 0; i < members.size(); ++i) {
    if (members[i] == cluster || members[i] < 0) worst = std::max(worst, paths[i]);
  }
  return worst;
}

MixtureFit fit_mixture(const Manifold& manifold, const Matrix& points, const MixtureOptions& options) {
  const SolverOptions& solver = options.cluster.solver;
  validate(solver);
  const Watchdog watchdog(solver.time_limit);
  MixtureFit fit{fit_components(manifold, points, options)};
  for (Index k = 0; k < std::ssize(fit.components); ++k) {
    if (fit.components[k].weight == 0)
      fit.notes.push_back({fmt::format("cluster {} has lost its points; ask for fewer", k)});
  }
  if (!options.places_points) return fit;

  const stats::Mixture mixture{manifold, fit.components, options.is_flat};
  const Rows joint = mixture.log_joint(points, solver);
  fit.log_likelihood = fitting::log_sum_exp(joint.values).mean();
  fit.members.resize(points.rows());
  for (Index i = 0; i < points.rows(); ++i) {
    const double best = nan_to(-HUGE_VAL, joint.values.row(i)).maxCoeff(&fit.members[i]);
    if (best == -HUGE_VAL || joint.status[i] == Status::time_limit) fit.members[i] = -1;
  }
  Status shared = Status::converged;
  if (options.held_out.rows() > 0) {
    const Rows others = mixture.log_joint(options.held_out, solver);
    fit.held_out = fitting::log_sum_exp(others.values).mean();
    shared = std::ranges::max(others.status);
  }
  if (Watchdog::expired()) shared = std::max(shared, Status::time_limit);
  for (Index k = 0; Land & part : fit.components)
    part.status = std::max({part.status, worst_path(joint.status, fit.members, k++), shared});
  return fit;
}

}  // namespace geodesica

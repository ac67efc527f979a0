#include "geodesica/geodesic/bulk/warm_fan.h"

#include "geodesica/core/points.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/geodesic/bulk/shared_start.h"
#include "geodesica/geodesic/local/descent.h"
#include "geodesica/geodesic/maps/log_map.h"
#include "geodesica/geodesic/search/batch.h"

namespace geodesica {
namespace {

/// A mean or a mixture looks from about this many centres.
constexpr Index usual_looks = 12;

class WarmFan final : public Fan {
 public:
  WarmFan(std::shared_ptr<const SolverContext> context, Matrix points, SolverOptions options)
      : context_(std::move(context)),
        points_(std::move(points)),
        options_(std::move(options)),
        spokes_(points_.rows()) {}

  Spokes from(const RowVector& center) override {
    require_points(center, points_.cols(), "the centre");
    const Watchdog watchdog(options_.time_limit, options_.progress);
    const Index count = points_.rows();
    const Vector unknown = Vector::Constant(count, std::nan(""));
    Spokes result{unknown.replicate(1, center.size()), {unknown, unknown, std::vector(count, Status::time_limit)}};
    in_time([&] { look(center, result); });
    return result;
  }

 private:
  struct Spoke {
    Geodesic path;
    RowVector origin;  ///< The centre from which it was solved afresh.
  };

  void look(const RowVector& center, Spokes& result) {
    const Job job{*context_, options_, usual_looks};
    const Index count = points_.rows();
    const TangentSpace start(context_->metric().tensors(center));
    // Paths from tables are tight already, and cost less than a step on the true metric.
    const bool relaxes = !uses_tables(job, count);
    std::vector<Index> cold;
    for (Index i = 0; i < count; ++i) {
      const auto& [path, origin] = spokes_[i];
      if (!(relaxes && can_follow(path) && start.norm(center - origin) < max_drift * path.length())) cold.push_back(i);
    }
    std::vector<Geodesic> fresh = shortest_paths(job, center.replicate(std::ssize(cold), 1), points_(cold, Eigen::all));
    for (size_t k = 0; k < cold.size(); ++k) spokes_[cold[k]] = {std::move(fresh[k]), center};

    std::vector<RowVector> velocities(count);
    Lockstep(context_->metric(), options_.progress).solve(velocities, [&](Probe& probe, Index i) {
      return follow(probe, spokes_[i].path, center, start, relaxes);
    });
    for (Index i = 0; i < count; ++i) {
      if (velocities[i].size() == 0) continue;
      const Path path = spokes_[i].path.path();
      result.components.row(i) = velocities[i];
      result.lengths.values[i] = path.length;
      result.lengths.errors[i] = path.error;
      result.lengths.status[i] = start.defined() ? path.status : Status::not_finite;
    }
    result.components = start.components(result.components);
  }

  /// Moves the path's start to the centre, relaxes it, and gives its velocity.
  Task<RowVector> follow(Probe& probe, Geodesic& path, const RowVector& center, const TangentSpace& start,
                         bool relaxes) const {
    if (relaxes && can_follow(path)) {
      Polyline line{moved_to(center, path)};
      SolverContext::Aids aids = co_await context_->aids(probe, line.nodes);
      // A direction is only as good as the root of what is left to gain.
      const double polish = std::max(std::pow(options_.tolerance, 2) / 4, 1e-7);
      Descent descent(std::move(line), path.length(), std::move(aids), Descent::Origin::near, polish);
      path = co_await descent.finish(probe, options_.tolerance, row_budget(options_.tolerance));
    }
    co_return co_await first_velocity(probe, path, start);
  }

  std::shared_ptr<const SolverContext> context_;
  Matrix points_;
  SolverOptions options_;
  std::vector<Spoke> spokes_;
};

}  // namespace

std::unique_ptr<Fan> warm_fan(std::shared_ptr<const SolverContext> context, Matrix points,
                              const SolverOptions& options) {
  return std::make_unique<WarmFan>(std::move(context), std::move(points), options);
}

}  // namespace geodesica

#include "geodesica/geodesic/bulk/warm_fan.h"

#include "geodesica/core/points.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/geodesic/batch.h"
#include "geodesica/geodesic/maps/log_map.h"

namespace geodesica {
namespace {

/// A mean or a mixture looks from about this many centres.
constexpr Index usual_looks = 12;

/// The first of fewer segments would not give the path's direction within the tolerance.
constexpr Index fewest_segments = 5;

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
    const Index count = points_.rows();
    const SolverCall call{*context_, options_, usual_looks * count};
    const TangentSpace start(context_->metric().tensors(center));
    // Paths from tables are tight already, and cost less than a step on the true metric.
    const bool relaxes = !uses_tables(call);
    std::vector<Index> cold;
    for (Index i = 0; i < count; ++i) {
      const auto& [path, origin] = spokes_[i];
      if (!(relaxes && can_follow(path) && start.norm(center - origin) < max_drift * path.length())) cold.push_back(i);
    }
    std::vector<Geodesic> fresh =
        shortest_paths(call, center.replicate(std::ssize(cold), 1), points_(cold, Eigen::all));
    for (size_t k = 0; k < cold.size(); ++k) spokes_[cold[k]] = {std::move(fresh[k]), center};

    std::vector<RowVector> velocities(count);
    Lockstep(context_->metric(), options_.progress).solve(velocities, [&](Oracle& oracle, Index i) {
      return follow(oracle, spokes_[i].path, center, start, relaxes);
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
  Task<RowVector> follow(Oracle& oracle, Geodesic& path, const RowVector& center, const TangentSpace& start,
                         bool relaxes) const {
    if (relaxes && can_follow(path)) {
      const SolverOptions local{.tolerance = options_.tolerance};
      const SolverCall call{*context_, local};
      PathProblem problem{center, path.nodes.bottomRows(1)};
      problem.earlier.push_back(path.steps.size() < 2 * fewest_segments ? path.nodes : relaxed_nodes(path));
      // A direction is only as good as the root of what is left to gain.
      problem.polish = std::max(std::pow(options_.tolerance, 2) / 4, 1e-7);
      path = co_await shortest_path(oracle, call, std::move(problem));
    }
    co_return co_await first_velocity(oracle, path, start);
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

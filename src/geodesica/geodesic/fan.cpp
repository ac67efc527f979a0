#include "geodesica/geodesic/fan.h"

#include "geodesica/core/points.h"
#include "geodesica/geodesic/aim.h"
#include "geodesica/geodesic/batch.h"
#include "geodesica/geodesic/relax.h"

namespace geodesica {
namespace {

/// A path is solved afresh once its start has moved by this share of its length in all.
constexpr double max_drift = 0.15;

class WarmFan final : public Fan {
 public:
  WarmFan(std::shared_ptr<const Atlas> atlas, Matrix points, SolverOptions options)
      : atlas_(std::move(atlas)), points_(std::move(points)), options_(std::move(options)), spokes_(points_.rows()) {}

  Spokes from(const RowVector& center) override {
    require_points(center, points_.cols(), "the centre");
    const Job job{.atlas = *atlas_, .options = options_, .repeats = 12};
    const Index count = points_.rows();
    const TangentSpace start(atlas_->metric().tensors(center));
    // Paths from tables are tight already, and cost less than a step on the true metric.
    const bool relaxes = !uses_tables(job, count);
    std::vector<Index> cold;
    for (Index i = 0; i < count; ++i) {
      Spoke& spoke = spokes_[i];
      const bool warm = relaxes && spoke.path.points.size() > 0 && spoke.path.status == Status::converged;
      if (warm) spoke.drift += start.norm(center - spoke.path.points.row(0));
      if (!warm || !(spoke.drift < max_drift * spoke.path.length)) cold.push_back(i);
    }
    std::vector<Path> fresh = connect_all(job, center.replicate(std::ssize(cold), 1), points_(cold, Eigen::all));
    for (size_t k = 0; k < cold.size(); ++k) spokes_[cold[k]] = {std::move(fresh[k])};

    const std::vector<RowVector> velocities =
        Lockstep(atlas_->metric(), options_.progress).solve(count, [&](Probe& probe, Index i) {
          return follow(probe, job, spokes_[i], center, start, relaxes);
        });
    Spokes result{Matrix(count, center.size()), {Vector(count), Vector(count)}};
    for (Index i = 0; const Spoke& spoke : spokes_) {
      result.components.row(i) = velocities[i];
      result.lengths.values[i] = spoke.path.length;
      result.lengths.errors[i++] = spoke.path.error;
      result.lengths.status.push_back(start.defined() ? spoke.path.status : Status::not_finite);
    }
    result.components = start.components(result.components);
    return result;
  }

 private:
  struct Spoke {
    Path path;
    double drift = 0;
    Vector stretch;  ///< Each segment's length over its chord, when the path was fresh.
  };

  /// Moves the path's start to the centre, tightens it, and gives its velocity.
  static Task<RowVector> follow(Probe& probe, const Job& job, Spoke& spoke, const RowVector& center,
                                const TangentSpace& start, bool relaxes) {
    Path& path = spoke.path;
    if (relaxes && path.length > 0 && path.steps.size() > 1 && path.error > 1e-9 * path.length) {
      Polyline line{path.points, (path.steps.array() + 1e-6 * path.steps.mean()).inverse()};
      const RowVector shift = center - path.points.row(0);
      for (Index i = 0; i < line.segments(); ++i)
        line.nodes.row(i) += path.steps.tail(line.segments() - i).sum() / path.steps.sum() * shift;
      co_await probe.measure(line);
      if (spoke.stretch.size() == 0) spoke.stretch = path.steps.array() / line.energies.array().sqrt().max(1e-300);
      const std::shared_ptr<const MeanMetric> mean = co_await job.atlas.mean_metric(probe, line.nodes);
      // A direction is only as good as the root of what is left to gain.
      const Relaxation relaxed =
          co_await relax(probe, line, *mean, job.atlas.has_grid() ? Motion::across : Motion::free,
                         std::max(std::pow(job.options.tolerance, 2) / 4, 1e-7), job.deadline);
      path.points = line.nodes;
      path.steps = line.energies.cwiseSqrt().cwiseProduct(spoke.stretch);
      path.length = path.steps.sum();
      path.status = std::max(path.status, relaxed.status);
    }
    co_return co_await first_velocity(probe, path, start);
  }

  std::shared_ptr<const Atlas> atlas_;
  Matrix points_;
  SolverOptions options_;
  std::vector<Spoke> spokes_;
};

}  // namespace

std::unique_ptr<Fan> warm_fan(std::shared_ptr<const Atlas> atlas, Matrix points, const SolverOptions& options) {
  return std::make_unique<WarmFan>(std::move(atlas), std::move(points), options);
}

}  // namespace geodesica

// With F = ½·Σ share·distance², the mean of the points' logarithms is −∇F, here called the pull. F's Hessian is the
// identity in flat space; if its least eigenvalue is λ > 0, the minimum is within |pull| / λ.

#include "geodesica/stats/mean_search.h"

#include <algorithm>

#include "geodesica/core/algebra.h"
#include "geodesica/core/points.h"
#include "geodesica/core/random.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/stats/step.h"

namespace geodesica::stats {
namespace {

constexpr int max_looks = 200;
/// The Hessian is probed at this share of the root mean square distance: far enough for the paths' errors not to count.
constexpr double probe_share = 0.05;
constexpr Index max_probes = 8;
/// What such differences resolve of an eigenvalue.
constexpr double resolution = 0.02;
/// Of many points, so many show the Hessian, which is a mean over them. If their own Hessians scatter by 1, that errs
/// by under `sampling_error` at two standard deviations.
constexpr Index probed_points = 128;
constexpr double sampling_error = 0.2;

class MeanSearch {
 public:
  MeanSearch(const Manifold& manifold, const Matrix& points, const Vector& shares, const SolverOptions& options)
      : manifold_(manifold),
        points_(points),
        options_(options),
        fan_(manifold.fan(points, options)),
        shares_(shares),
        tolerance_(options.tolerance) {}

  /// Keeps `mean` at the best point so far.
  void run(Mean& mean, bool verifies) {
    move_to(look(mean.point), mean);
    if (is_undefined(here_.status)) {
      mean = {mean.point * std::nan(""), std::nan(""), std::nan(""), Status::not_finite};
      return;
    }
    double error = descend(mean, 1);
    while (verifies && looks_ < max_looks) {
      const auto [least, direction] = sampled_curvature();
      if (least < resolution && escape(direction, mean)) {
        error = descend(mean, 1);
        continue;
      }
      // Only a flatter minimum than was assumed makes the error larger.
      const double stiffness = std::clamp(least, resolution, 1.0);
      const RowVector probed = here_.point;
      error /= stiffness;
      if (error > goal()) error = descend(mean, stiffness);
      if (place_of(probed).norm() <= probe_share * spread()) break;
    }
    mean.error = error;
    const bool met = error <= tolerance_ * std::sqrt(here_.variance) && looks_ < max_looks;
    mean.status = std::max(here_.status, met ? Status::converged : Status::iteration_limit);
  }

 private:
  struct View {
    RowVector point;
    std::shared_ptr<const Chart> chart;
    double value = std::nan("");     ///< 2·F, under the metric in which the paths are shortest.
    double variance = std::nan("");  ///< The same with the lengths that are reported.
    RowVector pull;
    double noise = 0;  ///< The mean error of the lengths.
    Status status = Status::not_finite;
  };

  [[nodiscard]] double spread() const { return std::sqrt(here_.value); }

  /// Half of the tolerance is left for the errors of the paths' directions. Exact lengths allow an exact mean.
  [[nodiscard]] double goal() const { return tolerance_ * std::sqrt(here_.variance) * (here_.noise > 0 ? 0.5 : 1e-7); }

  /// What the errors of the lengths can change in `value` from one view to the next.
  [[nodiscard]] double blur() const { return 0.4 * here_.noise * spread() + 1e-14 * here_.value; }

  View look(const RowVector& point) {
    ++looks_;
    if (!point.allFinite()) return {point};
    const Spokes spokes = fan_->from(point);
    const Status status = std::ranges::max(spokes.lengths.status);
    if (is_undefined(status)) return {point};
    if (status == Status::time_limit) throw TimeIsUp();
    return {point,
            manifold_.chart(point),
            shares_.dot(spokes.components.rowwise().squaredNorm()),
            shares_.dot(spokes.lengths.values.cwiseAbs2()),
            shares_.transpose() * spokes.components,
            shares_.dot(spokes.lengths.errors),
            status};
  }

  void move_to(View view, Mean& mean) {
    here_ = std::move(view);
    mean = {here_.point, here_.variance, here_.pull.norm(), Status::time_limit};
  }

  [[nodiscard]] RowVector place_of(const RowVector& point) const { return here_.chart->coordinates(point); }

  /// Another view's pull, as a gradient in this view's chart.
  [[nodiscard]] RowVector pull_of(const View& other) const {
    const Index dim = manifold_.dim();
    const double step = 1e-4 * spread();
    const Matrix around = stack_rows(step * Matrix::Identity(dim, dim), -step * Matrix::Identity(dim, dim));
    const Matrix points = here_.chart->points(around.rowwise() + place_of(other.point));
    if (!points.allFinite()) return other.pull;
    const Vector heights = other.chart->coordinates(points) * other.pull.transpose();
    return (heights.head(dim) - heights.tail(dim)) / (2 * step);
  }

  /// Gradient descent with secant steps (Barzilai and Borwein, 1988). Gives the distance that is left, for a Hessian of
  /// at least `stiffness`. At a crease no pull is small, but a mixture of the pulls on its sides is.
  double descend(Mean& mean, double stiffness) {
    RowVector pull = here_.pull;
    double radius = 0;  // Within which the mixed pulls were found.
    double share = 1;
    while (pull.norm() / stiffness + radius > goal() && looks_ < max_looks) {
      const double least_share = goal() / 2 / pull.norm();
      share = radius > 0 ? least_share : std::max(share, least_share);
      View next = look(step_from(manifold_, here_.point, pull, share));
      if (is_undefined(next.status)) {
        if (share <= least_share) break;
        share /= 4;
        continue;
      }
      const RowVector other = pull_of(next);
      const double remaining = other.dot(pull) / pull.squaredNorm();
      // Near the minimum F hardly changes, and the trapezoid rule on its slopes decides.
      const bool lower = next.value < here_.value - blur() || (next.value < here_.value + blur() && remaining > -1);
      if (share <= least_share && remaining < 0.5) {
        const RowVector change = other - pull;
        radius = std::max(radius, share * pull.norm());
        pull += std::min(-pull.dot(change) / change.squaredNorm(), 1.0) * change;
      } else if (lower || share <= least_share) {
        move_to(std::move(next), mean);
        share = radius > 0 ? 1 : std::min(share / std::clamp(1 - remaining, 0.25, 2.0), 1 / resolution);
        pull = here_.pull;
        radius = 0;
      } else {
        share /= std::clamp(1 - remaining, 2.0, 10.0);
      }
    }
    return pull.norm() / stiffness + radius;
  }

  /// The Hessian's least eigenvalue with its vector, by Lanczos's method on differences of the pull.
  std::pair<double, RowVector> least_curvature() {
    const Index dim = manifold_.dim();
    Matrix basis(0, dim);
    Matrix images(0, dim);
    for (RowVector next = Random(0).normals(1, dim).normalized();;) {
      double size = probe_share * spread();
      const View view = look(step_from(manifold_, here_.point, next, size));
      basis = stack_rows(basis, next);
      images = stack_rows(images, is_undefined(view.status) ? next : RowVector((here_.pull - pull_of(view)) / size));
      next = images.bottomRows(1) - product(product(images.bottomRows(1), basis.transpose()), basis);
      // An eigenvalue that differs by 1 from the others would leave about 1 / √dim here.
      if (basis.rows() == std::min(dim, max_probes) || !(next.norm() > resolution / std::sqrt(dim))) break;
      next.normalize();
    }
    const Matrix small = product(basis, images.transpose());
    const Spectrum found = spectrum((small + small.transpose()) / 2);
    return {found.values.minCoeff(), product(found.vectors.bottomRows(1), basis)};
  }

  /// The same from a sample of the points, if that leaves no doubt that this is a minimum.
  std::pair<double, RowVector> sampled_curvature() {
    if (points_.rows() < 3 * probed_points) return least_curvature();
    std::vector<Index> drawn;
    Random random(0);
    double reached = 0;
    for (const Index i : random.choose(points_.rows(), points_.rows())) {
      reached += shares_[i] * probed_points;
      drawn.resize(std::lround(reached), i);
    }
    const Matrix some = points_(drawn, Eigen::all);
    const Vector even = Vector::Constant(some.rows(), 1 / static_cast<double>(some.rows()));
    MeanSearch part(manifold_, some, even, options_);
    part.here_ = part.look(here_.point);
    if (is_undefined(part.here_.status)) return least_curvature();
    const auto [least, direction] = part.least_curvature();
    return least > 2 * sampling_error ? std::pair(least - sampling_error, direction) : least_curvature();
  }

  /// Moves along a direction in which F does not curve up, if F gets lower there.
  bool escape(const RowVector& direction, Mean& mean) {
    for (const double reach : {1.0, -1.0, 4.0, -4.0}) {
      double size = std::abs(reach) * probe_share * spread();
      View view = look(step_from(manifold_, here_.point, reach < 0 ? RowVector(-direction) : direction, size));
      if (!(view.value < here_.value - blur())) continue;
      move_to(std::move(view), mean);
      return true;
    }
    return false;
  }

  const Manifold& manifold_;
  const Matrix& points_;
  const SolverOptions& options_;
  std::unique_ptr<Fan> fan_;
  const Vector& shares_;
  double tolerance_;
  View here_;
  int looks_ = 0;
};

}  // namespace

Mean search_mean(const Manifold& manifold, const Matrix& points, const Vector& shares, const RowVector& start,
                 const SolverOptions& options, bool verifies) {
  if ((points.rowwise() - points.row(0)).isZero(0)) return {points.row(0), 0, 0, Status::converged};
  if (manifold.is_euclidean()) {
    const RowVector average = points.row(0) + shares.transpose().lazyProduct(points.rowwise() - points.row(0));
    const double variance = shares.dot((points.rowwise() - average).rowwise().squaredNorm());
    if (std::isfinite(variance)) return {average, variance, 0, Status::converged};
  }
  Mean mean{start, std::nan(""), std::nan(""), Status::time_limit};
  in_time([&] { MeanSearch(manifold, points, shares, options).run(mean, verifies); });
  return mean;
}

}  // namespace geodesica::stats

// Fitting a mixture of LANDs. With the centres held, each is an exponential family in its precision, so weights and
// covariances settle without a single new path. Only a move of a centre costs paths, and those start warm.

#include <algorithm>
#include <optional>

#include "geodesica/core/algebra.h"
#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/fitting/gmm.h"
#include "geodesica/stats/land.h"
#include "geodesica/stats/quadrature.h"
#include "geodesica/stats/step.h"

namespace geodesica {
namespace {

using stats::gaussian_exponents;
using stats::Integral;
using stats::Moments;

constexpr int max_rounds = 100;
/// The fit ends once a round gains less than this in the mean log likelihood.
constexpr double least_gain = 5e-4;

/// A component has no density to speak of this many times as far out as its cluster's farthest point.
constexpr double cluster_reach = 4;

class Component {
 public:
  /// Only the points `near` are solved; the others have no density.
  Component(const Manifold& manifold, const Matrix& points, std::vector<Index> near, const RowVector& center,
            const ClusterOptions& options)
      : manifold_(manifold),
        points_(points),
        near_(std::move(near)),
        options_(options),
        data_fan_(manifold.fan(points(near_, Eigen::all), options.solver)) {
    view_.center = center;
    look(view_);
  }

  /// Draws the quadrature anew, around the component's points and its own mass.
  void redraw(const Vector& shares, const Random& random) {
    const std::unique_ptr<Chart> chart = manifold_.chart(view_.center);
    Matrix rows = chart->coordinates(points_);
    Vector weights = shares / shares.sum();
    if (quadrature_) {
      rows = stack_rows(rows, chart->coordinates(quadrature_->points));
      weights = stack_rows(weights, integral(view_).shares);
    } else {
      view_.covariance = spread(view_, shares);
    }
    Moments where(rows, weights);
    where.second += 0.02 * view_.covariance;
    quadrature_.emplace(manifold_, view_.center, where, stats::reach_of(view_.covariance),
                        manifold_.dim() <= 2 ? 2048 : 1024, random);
    own_fan_ = manifold_.fan(quadrature_->points, stats::for_quadrature(options_.solver));
    view_.own = look(*own_fan_, view_.center).components;
  }

  void fit_covariance(const Vector& shares) { fit_covariance(view_, shares); }

  /// Tries a step along the difference between the data's mean velocity and the distribution's own.
  /// Gives the step's length in standard deviations.
  double move(const Vector& shares) {
    const RowVector pull = Moments(view_.data, shares).mean - Moments(view_.own, integral(view_).shares).mean;
    const double size = pace_ * std::sqrt(-2 * gaussian_exponents(pull, view_.covariance)[0]);
    if (!(size > 0.01)) return 0;
    View trial = view_;
    trial.center = stats::step_from(manifold_, view_.center, std::min(1.0, 1 / size) * pull, pace_);
    if (trial.center.allFinite()) {
      look(trial);
      trial.own = look(*own_fan_, trial.center).components;
      fit_covariance(trial, shares);
    }
    const bool better = trial.center.allFinite() && score(trial, shares) > score(view_, shares);
    pace_ = better ? std::min(1.5 * pace_, 2.0) : pace_ / 3;
    if (better) view_ = std::move(trial);
    return size;
  }

  [[nodiscard]] Vector log_densities() const { return log_densities(view_); }
  [[nodiscard]] bool is_imprecise() const { return integral(view_).status() != Status::converged; }

  [[nodiscard]] Land land(const Vector& shares, Status status) const {
    const Integral whole = integral(view_);
    for (size_t i = 0; i < near_.size(); ++i)
      status = std::max(status, shares[near_[i]] > 0.01 ? view_.status[i] : status);
    return {view_.center,  view_.covariance, whole.log_value,
            whole.error(), shares.mean(),    std::max(status, whole.status())};
  }

  [[nodiscard]] Land lost() const {
    return {view_.center, Matrix::Identity(manifold_.dim(), manifold_.dim()), 0, 0, 0, Status::iteration_limit};
  }

 private:
  /// The data and the quadrature, as seen from one centre.
  struct View {
    RowVector center;
    Matrix data;
    std::vector<Status> status;  ///< Of the near points.
    Matrix own;
    Matrix covariance;
  };

  static Spokes look(Fan& fan, const RowVector& center) {
    Spokes spokes = fan.from(center);
    Watchdog::check();
    return spokes;
  }

  void look(View& view) {
    Spokes spokes = look(*data_fan_, view.center);
    view.data.setConstant(points_.rows(), manifold_.dim(), std::nan(""));
    view.data(near_, Eigen::all) = spokes.components;
    view.status = std::move(spokes.lengths.status);
  }

  [[nodiscard]] Integral integral(const View& view) const { return {*quadrature_, view.own, view.covariance}; }

  [[nodiscard]] Vector log_densities(const View& view) const {
    return gaussian_exponents(view.data, view.covariance).array() - integral(view).log_value;
  }

  [[nodiscard]] double score(const View& view, const Vector& shares) const {
    return (shares.array() > 0).select(shares.cwiseProduct(log_densities(view)), 0).sum();
  }

  /// The second moment of the data's velocities, kept from becoming singular.
  [[nodiscard]] static Matrix spread(const View& view, const Vector& shares) {
    Matrix second = Moments(view.data, shares).second;
    second.diagonal().array() += 1e-5 * second.diagonal().mean() + 1e-200;
    return second;
  }

  /// The likelihood is greatest where the distribution's second moment is the data's.
  void fit_covariance(View& view, const Vector& shares) const {
    const Matrix wanted = symmetric_power(spread(view, shares), -1);
    // On a bounded or thin part of the manifold the best precision may be 0; this bounds the variance instead.
    const double least = 0.1 * spectrum(wanted).values.minCoeff();
    double best = score(view, shares);
    double step_size = 1;
    for (int step = 0; step < 12; ++step) {
      const Matrix before = view.covariance;
      const Matrix change = wanted - symmetric_power(Moments(view.own, integral(view).shares).second, -1, 1e-200);
      view.covariance = symmetric_power(symmetric_power(before, -1) + step_size * change, -1, least);
      const double gain = score(view, shares) - best;
      if (gain >= 0) {
        best += gain;
        if (gain < 1e-6 * shares.sum()) break;
      } else {
        view.covariance = before;
        step_size /= 3;
      }
    }
  }

  const Manifold& manifold_;
  const Matrix& points_;
  std::vector<Index> near_;
  const ClusterOptions& options_;
  std::unique_ptr<Fan> data_fan_;
  std::unique_ptr<Fan> own_fan_;
  std::optional<stats::Quadrature> quadrature_;
  View view_;
  double pace_ = 1;
};

class Mixture {
 public:
  Mixture(const Manifold& manifold, const Matrix& points, const Clustering& start, const ClusterOptions& options)
      : dim_(static_cast<double>(manifold.dim())),
        shares_(Matrix::Zero(points.rows(), start.centers.rows())),
        random_(options.seed) {
    for (Index i = 0; i < points.rows(); ++i) {
      if (start.members[i] >= 0) shares_(i, start.members[i]) = 1;
    }
    const Matrix rough = manifold.rough_distances(start.centers, points);
    for (Index k = 0; k < shares_.cols(); ++k) {
      const double reach = cluster_reach * (shares_.col(k).array() > 0).select(rough.row(k).transpose(), 0).maxCoeff();
      std::vector<Index> near = index_range(0, points.rows());
      std::erase_if(near, [&](Index i) { return rough(k, i) > reach; });
      components_.emplace_back(manifold, points, near, start.centers.row(k), options);
    }
  }

  /// Keeps `lands` at the result of the last whole round.
  void fit(std::vector<Land>& lands) {
    Status status = Status::iteration_limit;
    for (int round = 0; round < max_rounds && status == Status::iteration_limit; ++round) {
      for (const Index k : alive()) {
        // Gains are compared on the same points, so those are renewed ever more rarely.
        const bool due = round < 3 || (round & (round - 1)) == 0 || (round % 3 == 0 && components_[k].is_imprecise());
        if (due) components_[k].redraw(shares_.col(k), random_.fork(k));
      }
      const double before = settle();
      double longest = 0;
      for (const Index k : alive()) longest = std::max(longest, components_[k].move(shares_.col(k)));
      if (round >= 2 && settle() - before < least_gain && longest < 0.05) status = Status::converged;
      lands = result(Status::time_limit);
    }
    lands = result(status);
  }

 private:
  std::vector<Land> result(Status status) {
    std::vector<Land> lands;
    for (const Component& component : components_) lands.push_back(component.lost());
    double total = 0;
    for (const Index k : alive()) total += (lands[k] = components_[k].land(shares_.col(k), status)).weight;
    for (Land& land : lands) land.weight /= total;
    return lands;
  }

  /// The components with enough points for a covariance.
  std::vector<Index> alive() {
    std::vector<Index> found;
    for (Index k = 0; k < shares_.cols(); ++k) {
      if (shares_.col(k).sum() > dim_) {
        found.push_back(k);
      } else {
        shares_.col(k).setZero();
      }
    }
    if (found.empty())
      throw InputError(
          "no cluster has more points than the space has dimensions; give more points, or ask for fewer clusters");
    return found;
  }

  /// Expectation maximization with the centres held. Gives the mean log likelihood.
  double settle() {
    double likelihood = -HUGE_VAL;
    for (int step = 0; step < 8; ++step) {
      Matrix logs = Matrix::Constant(shares_.rows(), shares_.cols(), -HUGE_VAL);
      for (const Index k : alive()) {
        components_[k].fit_covariance(shares_.col(k));
        logs.col(k) = components_[k].log_densities().array() + std::log(shares_.col(k).sum() / shares_.sum());
      }
      logs = nan_to(-HUGE_VAL, logs);
      const Vector totals = fitting::log_sum_exp(logs);
      logs.colwise() -= totals;
      shares_ = (logs.array() > -30).select(logs.array().exp(), 0);
      const double now = totals.array().isFinite().select(totals, 0).mean();
      if (now - std::exchange(likelihood, now) < least_gain / 10) break;
    }
    return likelihood;
  }

  double dim_;
  Matrix shares_;  ///< (points, components)
  Random random_;
  std::vector<Component> components_;
};

}  // namespace

std::vector<Land> fit_lands(const Manifold& manifold, const Matrix& points, Index count, const ClusterOptions& options,
                            const Matrix& start) {
  const Watchdog watchdog(options.solver.time_limit, options.solver.progress);
  if (start.size() > 0 && start.rows() != count)
    throw InputError("{} starts for {} components; give one for each", start.rows(), count);
  const Clustering first =
      start.size() > 0 ? assign(manifold, points, start, options.solver) : kmeans(manifold, points, count, options);
  std::vector<Land> lands;
  const double nan = std::nan("");
  for (const auto& center : first.centers.rowwise())
    lands.push_back({center, Matrix::Constant(manifold.dim(), manifold.dim(), nan), nan, nan, nan, Status::time_limit});
  in_time([&] { Mixture(manifold, points, first, options).fit(lands); });
  return lands;
}

}  // namespace geodesica

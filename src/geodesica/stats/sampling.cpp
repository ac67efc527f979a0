#include "geodesica/stats/sampling.h"

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/core/random.h"

namespace geodesica {
namespace {

constexpr Index max_thinning = 200;

/// How many independent draws each chain's run is worth, for the worst column. `draws` has one entry a step.
double worth(const std::vector<Matrix>& draws) {
  const auto steps = static_cast<double>(draws.size());
  Matrix means = Matrix::Zero(draws[0].rows(), draws[0].cols());
  for (const Matrix& draw : draws) means += draw / steps;
  const RowVector middle = means.colwise().mean();
  Eigen::ArrayXd total = Eigen::ArrayXd::Zero(means.cols());
  for (const Matrix& draw : draws)
    total += (draw.rowwise() - middle).colwise().squaredNorm().transpose().array() / steps;
  const Eigen::ArrayXd between = (means.rowwise() - middle).colwise().squaredNorm();
  // A column that varies only by rounding says nothing.
  const Eigen::ArrayXd floor = 1e-18 * middle.transpose().array().square() + 1e-300;
  return std::min(steps, ((total + floor) / (between + floor / steps)).minCoeff());
}

class Chains {
 public:
  Chains(const Manifold& manifold, Index count, double radius, double log_scale, std::uint64_t seed)
      : manifold_(manifold),
        radius_(radius),
        log_scale_(log_scale),
        random_(seed),
        stride_(radius / static_cast<double>(manifold.dim())) {
    // The chains start from uniform points, resampled by their density.
    constexpr Index choices = 16;
    Matrix pool(count * choices, manifold.dim());
    for (auto point : pool.rowwise()) point = uniform();
    const Vector logs = log_densities(pool);
    Vector keys = logs;
    for (double& key : keys) key -= std::log(-std::log(1 - random_.uniform()) + 1e-300);
    std::vector<Index> chosen(count);
    for (Index i = 0; i < count; ++i) {
      keys.segment(i * choices, choices).maxCoeff(&chosen[i]);
      chosen[i] += i * choices;
    }
    points_ = pool(chosen, Eigen::all);
    logs_ = logs(chosen);
  }

  /// Each chain proposes a small step or, to cross between modes, a uniform point. Both are symmetric.
  void step(bool adapts) {
    const bool jumps = steps_++ % (manifold_.dim() <= 8 ? 2 : 8) == 0;
    Matrix proposals = points_ + stride_ * random_.normals(points_.rows(), points_.cols());
    for (Index i = 0; jumps && i < proposals.rows(); ++i) proposals.row(i) = uniform();
    const Vector logs = log_densities(proposals);
    double taken = 0;
    for (Index i = 0; i < logs.size(); ++i) {
      if (!(std::log(1 - random_.uniform()) < logs[i] - logs_[i])) continue;
      points_.row(i) = proposals.row(i);
      logs_[i] = logs[i];
      taken += 1 / static_cast<double>(logs.size());
    }
    if (adapts && !jumps) stride_ *= std::exp(taken - 0.3);
    if (!adapts) acceptance += (taken - acceptance) / static_cast<double>(++counted_);
  }

  /// The points, and their log densities as a last column.
  [[nodiscard]] Matrix state() const { return stack_rows(points_.transpose(), logs_.transpose()).transpose(); }

  double acceptance = 0;

 private:
  RowVector uniform() {
    const RowVector direction = random_.normals(1, manifold_.dim()).normalized();
    return direction * radius_ * std::pow(random_.uniform(), 1 / static_cast<double>(manifold_.dim()));
  }

  [[nodiscard]] Vector log_densities(const Matrix& points) const {
    std::vector<Index> inside = index_range(0, points.rows());
    std::erase_if(inside, [&](Index i) { return points.row(i).norm() > radius_; });
    const Eigen::ArrayXd ratios = manifold_.log_volume(points(inside, Eigen::all)).array() - log_scale_;
    Vector logs = Vector::Constant(points.rows(), -HUGE_VAL);
    logs(inside) = ratios.isNaN().select(-HUGE_VAL, -ratios.max(0) - (-ratios.abs()).exp().log1p());
    return logs;
  }

  const Manifold& manifold_;
  double radius_;
  double log_scale_;
  Random random_;
  double stride_;
  Matrix points_;
  Vector logs_;
  Index steps_ = 0;
  Index counted_ = 0;
};

}  // namespace

Samples sample_by_metric(const Manifold& manifold, const Matrix& codes, Index count, const SampleOptions& options) {
  const Index dim = manifold.dim();
  require_sample_count(count, dim);
  if (!(options.radius >= 0 && std::isfinite(options.radius)))
    throw InputError("the radius is {}; give one above 0", options.radius);
  const bool on_sphere = codes.rows() > 1 && (codes.rowwise().norm().array() - 1).abs().maxCoeff() < 1e-4;
  if (manifold.coordinates() != dim || on_sphere)
    throw InputError("the points of this space do not fill a ball; sample from the prior");
  const Matrix typical = codes.rows() > 0 ? codes : Random(0).normals(4096, dim);
  Samples result{Matrix(count, dim), options.radius > 0 ? options.radius : quantile(typical.rowwise().norm(), 0.99),
                 options.log_scale};
  if (std::isnan(result.log_scale)) {
    const Vector volumes = manifold.log_volume(spread_rows(typical, 256));
    result.log_scale = median(nan_to(HUGE_VAL, volumes));
  }
  if (!std::isfinite(result.log_scale))
    throw InputError("the metric's volume is 0 or not defined at most codes; use a latent with fewer dimensions");

  const Index chain_count = std::clamp<Index>(count / 8, 32, dim <= 4 ? 512 : 64);
  Chains chains(manifold, chain_count, result.radius, result.log_scale, options.seed);
  const Index burn_in = 40 + 12 * dim;
  Index done = 0;
  Index total = 2 * burn_in;
  const auto advance = [&](Index steps, bool adapts) {
    for (Index i = 0; i < steps; ++i) {
      chains.step(adapts);
      if (options.progress) options.progress(++done, total);
    }
    return chains.state();
  };
  advance(burn_in, true);
  std::vector<Matrix> draws;
  for (Index i = 0; i < burn_in; ++i) draws.push_back(advance(1, false));
  // Twice the time of correlation leaves few points that were drawn before.
  const Index thinning =
      std::min<Index>(max_thinning, std::lround(2 * static_cast<double>(burn_in) / std::max(1.0, worth(draws))));
  const Index rounds = ceil_div(count, chain_count);
  total += thinning * (rounds - 1);
  draws.erase(draws.begin(), draws.end() - 1);
  while (std::ssize(draws) < std::max<Index>(rounds, 4)) draws.push_back(advance(thinning, false));
  for (Index i = 0; i < count; ++i) result.points.row(i) = draws[i / chain_count].row(i % chain_count).head(dim);
  result.acceptance = chains.acceptance;
  result.effective_size = std::min(static_cast<double>(count), static_cast<double>(chain_count) * worth(draws));
  result.status = !draws[0].allFinite()                                     ? Status::not_finite
                  : 4 * result.effective_size >= static_cast<double>(count) ? Status::converged
                                                                            : Status::iteration_limit;
  return result;
}

}  // namespace geodesica

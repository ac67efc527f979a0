#include "geodesica/stats/land.h"

#include <algorithm>
#include <optional>

#include "geodesica/core/algebra.h"
#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/stats/quadrature.h"

namespace geodesica {
namespace {

using stats::Integral;
using stats::Quadrature;

void require_covariance(const Manifold& manifold, const Matrix& covariance) {
  const Index dim = manifold.dim();
  if (covariance.rows() != dim || covariance.cols() != dim || !cholesky(covariance).allFinite())
    throw InputError("the covariance is no positive definite matrix of {0} × {0}; give one", dim);
}

/// Moves a quadrature to where the distribution lies, in a few rounds; the last has `count` points.
std::pair<Quadrature, Integral> integrate(const Manifold& manifold, const RowVector& center, const Matrix& covariance,
                                          Index count, const ClusterOptions& options) {
  const Index dim = manifold.dim();
  const std::unique_ptr<Chart> chart = manifold.chart(center);
  stats::Moments where(Matrix::Zero(1, dim), Vector::Ones(1));
  where.second = covariance;
  for (int round = 0;; ++round) {
    Quadrature quadrature(manifold, center, where, stats::reach_of(covariance), round < 2 ? 1024 : count,
                          Random(options.seed).fork(round));
    Integral integral(quadrature,
                      manifold.fan(quadrature.points, stats::for_quadrature(options.solver))->from(center).components,
                      covariance);
    Watchdog::check();
    if (round == 2 || !std::isfinite(integral.log_value)) return {std::move(quadrature), std::move(integral)};
    const Matrix before = where.covariance();
    where = {chart->coordinates(quadrature.points), integral.shares};
    where.second += 0.1 * before;
  }
}

}  // namespace

Land make_land(const Manifold& manifold, const RowVector& center, const Matrix& covariance,
               const ClusterOptions& options) {
  require_covariance(manifold, covariance);
  const Watchdog watchdog(options.solver.time_limit, options.solver.progress);
  Land land{center, covariance, std::nan(""), std::nan(""), 1, Status::time_limit};
  in_time([&] {
    const Integral integral = integrate(manifold, center, covariance, 4096, options).second;
    land = {center, covariance, integral.log_value, integral.error(), 1, integral.status()};
  });
  return land;
}

Rows land_log_joint(const Manifold& manifold, const std::vector<Land>& mixture, const Matrix& points,
                    const SolverOptions& options) {
  const Watchdog watchdog(options.time_limit, options.progress);
  Rows result{Matrix::Constant(points.rows(), std::ssize(mixture), -HUGE_VAL), Vector::Zero(points.rows()),
              std::vector(points.rows(), Status::converged)};
  Vector best = Vector::Constant(points.rows(), -HUGE_VAL);
  for (Index k = 0; k < std::ssize(mixture); ++k) {
    const Land& land = mixture[k];
    if (land.weight == 0) continue;
    if (land.status == Status::time_limit && std::isnan(land.log_normalizer)) {
      result.values.col(k).setConstant(std::nan(""));
      result.errors.setConstant(std::nan(""));
      std::ranges::fill(result.status, Status::time_limit);
      continue;
    }
    const Spokes spokes = manifold.fan(points, options)->from(land.center);
    const Vector exponents = stats::gaussian_exponents(spokes.components, land.covariance);
    result.values.col(k) = exponents.array() + std::log(land.weight) - land.log_normalizer;
    // A point's error and status are those under its likeliest component.
    for (Index i = 0; i < points.rows(); ++i) {
      if (spokes.lengths.status[i] == Status::time_limit) {
        result.values(i, k) = std::nan("");
        result.status[i] = Status::time_limit;
      }
      if (result.values(i, k) < best[i] || result.status[i] == Status::time_limit) continue;
      best[i] = result.values(i, k);
      result.errors[i] =
          land.error - 2 * exponents[i] * spokes.lengths.errors[i] / std::max(spokes.lengths.values[i], 1e-300);
      result.status[i] = spokes.lengths.status[i];
    }
  }
  return result;
}

Matrix sample_land(const Manifold& manifold, const Land& land, Index count, const ClusterOptions& options) {
  if (count < 1 || count > 1'000'000) throw InputError("{} samples; ask for 1 to 1000000", count);
  require_covariance(manifold, land.covariance);
  const Watchdog watchdog(options.solver.time_limit, options.solver.progress);
  std::optional<std::pair<Quadrature, Integral>> found;
  in_time(
      [&] { found = integrate(manifold, land.center, land.covariance, std::max<Index>(4096, 20 * count), options); });
  if (!found) return Matrix::Constant(count, land.center.size(), std::nan(""));
  const auto& [quadrature, integral] = *found;
  if (!std::isfinite(integral.log_value)) throw InputError("the metric is not defined around the centre; give another");
  // Systematic resampling, in a random order.
  Random random = Random(options.seed).fork(3);
  std::vector<Index> chosen;
  double level = random.uniform();
  for (const Index i : random.shuffled(index_range(0, quadrature.points.rows()))) {
    for (level += integral.shares[i] * static_cast<double>(count); level >= 1; level -= 1) chosen.push_back(i);
  }
  chosen.resize(count, chosen.front());
  return quadrature.points(chosen, Eigen::all);
}

}  // namespace geodesica

#pragma once

#include "geodesica/core/random.h"
#include "geodesica/manifold/manifold.h"

namespace geodesica::stats {

/// The mean and the second moment of weighted rows.
struct Moments {
  Moments(const Matrix& rows, const Vector& weights);
  [[nodiscard]] Matrix covariance() const { return second - mean.transpose() * mean; }

  RowVector mean;
  Matrix second;
};

/// Points with volumes, whose weighted sums are integrals over the part of a manifold around a centre. They are drawn
/// evenly (a Kronecker sequence) from two Gaussians in the centre's chart. So integrals need no exponential map, and
/// count no point twice past a cut.
struct Quadrature {
  /// `where` holds the moments in the chart. Points whose rough distance from the centre is past `reach` are left out.
  Quadrature(const Manifold& manifold, const RowVector& center, const Moments& where, double reach, Index count,
             Random random);

  Matrix points;
  Vector log_volumes;
};

/// exp(−½ vᵀ·covariance⁻¹·v) over a quadrature, whose points have the velocities v.
struct Integral {
  Integral(const Quadrature& quadrature, const Matrix& velocities, const Matrix& covariance);

  double log_value;
  Vector shares;  ///< Of each point in the value.
  /// The standard error of the value, as a share of it, if the points were independent.
  [[nodiscard]] double error() const {
    return std::sqrt(std::max(shares.squaredNorm() - 1 / static_cast<double>(shares.size()), 0.0));
  }
  [[nodiscard]] Status status() const {
    return !std::isfinite(log_value) ? Status::not_finite
           : error() <= 0.1          ? Status::converged
                                     : Status::iteration_limit;
  }
};

/// The errors of a quadrature's paths average out, so they get a looser tolerance.
[[nodiscard]] inline SolverOptions for_quadrature(SolverOptions options) {
  options.tolerance = std::min(4 * options.tolerance, 0.5);
  return options;
}

/// The distance past which a Gaussian with this covariance has no mass to speak of, even on a steep wall.
[[nodiscard]] double reach_of(const Matrix& covariance);

/// −½ vᵀ·covariance⁻¹·v for each row; −∞ for one that is not finite.
[[nodiscard]] Vector gaussian_exponents(const Matrix& velocities, const Matrix& covariance);

}  // namespace geodesica::stats

#pragma once

#include "geodesica/geodesic/metric.h"

namespace geodesica {

/// One tensor that stands for the metric everywhere, up to a factor.
class MeanMetric {
 public:
  /// Above this dimension tensors cost more than they save, and the identity serves.
  static constexpr Index max_dim = 64;

  /// From some `tensors`, which may be none, and the variance of the codes along each axis, which may be empty.
  MeanMetric(Index dim, const Matrix& tensors, const RowVector& variances);

  /// Each row times the tensor, or times its inverse.
  [[nodiscard]] Matrix lower(const Matrix& vectors) const;
  [[nodiscard]] Matrix raise(const Matrix& covectors) const;
  [[nodiscard]] Vector squared_norms(const Matrix& vectors) const;

  /// A fixed direction of norm 1, in general position, with no part along what the metric ignores.
  [[nodiscard]] const RowVector& sideways() const { return sideways_; }

 private:
  Matrix tensor_;  ///< Empty for the identity.
  Matrix inverse_;
  RowVector sideways_;
};

/// The Gauss-Newton matrix of a polyline's energy, with the metric on each segment taken as a multiple of the mean
/// one: a weighted Laplacian ⊗ the mean metric.
class Preconditioner {
 public:
  /// `line` has been measured.
  Preconditioner(const MeanMetric& mean, const Polyline& line);

  /// The inverse times `gradient`, which has one row for each inner node.
  [[nodiscard]] Matrix solve(const Matrix& gradient) const;

 private:
  const MeanMetric* mean_;
  Vector springs_;  ///< One for each segment.
  Vector pivots_;   ///< Of the Laplacian's LDLᵀ factors.
};

}  // namespace geodesica

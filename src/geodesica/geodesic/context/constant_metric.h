#pragma once

#include <memory>

#include "geodesica/core/algebra.h"

namespace geodesica {

/// One positive definite tensor Q = S·R·S for the whole space. S is diagonal, and R has some given eigenvectors and one
/// eigenvalue for all other directions. So a product with Q costs dim × eigenvectors. Vectors are rows.
class ConstantMetric {
 public:
  ConstantMetric(RowVector scales, const Spectrum& known, double other_eigenvalue);

  [[nodiscard]] Index dim() const { return scales_.size(); }

  /// To and from coordinates in which Q is the identity: x·S·√R.
  [[nodiscard]] Matrix whiten(const Matrix& vectors) const;
  [[nodiscard]] Matrix unwhiten(const Matrix& whitened) const;
  /// A gradient in those coordinates.
  [[nodiscard]] Matrix whiten_covectors(const Matrix& covectors) const;
  /// x·Q
  [[nodiscard]] Matrix lower(const Matrix& vectors) const;
  [[nodiscard]] Vector norms(const Matrix& vectors) const { return whiten(vectors).rowwise().norm(); }

 private:
  class Power;

  RowVector scales_;
  std::shared_ptr<const Power> whole_;
  std::shared_ptr<const Power> root_;
  std::shared_ptr<const Power> inverse_root_;
};

}  // namespace geodesica

#pragma once

#include <memory>

#include "geodesica/core/algebra.h"

namespace geodesica {

/// One positive definite tensor Q = S·R·S for the whole space. S is diagonal, and R has some given eigenvectors and one
/// eigenvalue for all other directions. So a product with Q costs dim × eigenvectors. Vectors are rows.
class ConstantMetric {
 public:
  /// A power of R, on the float32 kernels: in double precision these products would cost as much as a small decoder.
  class Power {
   public:
    Power(const Spectrum& known, double other_eigenvalue, double exponent);
    /// out = rows·this
    void apply(const FloatMatrix& rows, FloatMatrix& out) const;
    /// The same for rows of any size.
    [[nodiscard]] Matrix apply(const Matrix& rows) const;

   private:
    struct Factors;
    std::shared_ptr<const Factors> factors_;
  };

  ConstantMetric(RowVector scales, const Spectrum& known, double other_eigenvalue);

  [[nodiscard]] Index dim() const { return scales_.size(); }

  /// To and from coordinates in which Q is the identity: x·S·√R.
  [[nodiscard]] Matrix whiten(const Matrix& vectors) const;
  [[nodiscard]] Matrix unwhiten(const Matrix& whitened) const;
  /// x·Q
  [[nodiscard]] Matrix lower(const Matrix& vectors) const;
  [[nodiscard]] Vector norms(const Matrix& vectors) const { return whiten(vectors).rowwise().norm(); }

  /// The parts, for loops that keep their own memory.
  [[nodiscard]] const RowVector& scales() const { return scales_; }
  [[nodiscard]] const Power& root() const { return root_; }
  [[nodiscard]] const Power& inverse_root() const { return inverse_root_; }

 private:
  RowVector scales_;
  Power whole_;
  Power root_;
  Power inverse_root_;
};

}  // namespace geodesica

#pragma once

#include "geodesica/core/status.h"
#include "geodesica/geodesic/lockstep.h"

namespace geodesica {

/// The inner product at one point.
class TangentSpace {
 public:
  /// `tensor` is one row of `Metric::tensors`.
  explicit TangentSpace(const Matrix& tensor);
  static Task<TangentSpace> at(Oracle& oracle, Matrix point);

  [[nodiscard]] bool defined() const { return factor_.allFinite(); }
  [[nodiscard]] double norm(const RowVector& vector) const { return std::sqrt(std::abs(lower(vector).dot(vector))); }
  [[nodiscard]] RowVector lower(const RowVector& vector) const { return vector * tensor_; }
  /// The vector of a covector. Along what the metric ignores, it equals `near`.
  [[nodiscard]] RowVector raise(const RowVector& covector, const RowVector& near) const;
  [[nodiscard]] RowVector raise(const RowVector& covector) const;

  /// Between vectors and their components in an orthonormal frame, a row at a time.
  [[nodiscard]] Matrix components(const Matrix& vectors) const;
  [[nodiscard]] Matrix vectors(const Matrix& components) const;
  [[nodiscard]] Matrix covector_components(const Matrix& covectors) const;

 private:
  Matrix tensor_;
  Matrix factor_;
};

/// One vector that a solver found, with the estimate of its error.
struct Answer {
  RowVector value;
  double error = 0;
  Status status = Status::converged;
};

[[nodiscard]] Answer undefined_answer(Index dim, Status status = Status::not_finite);

}  // namespace geodesica

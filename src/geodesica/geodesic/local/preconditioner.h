#pragma once

#include "geodesica/core/matrix.h"

namespace geodesica {

/// A guess at the Hessian of a polyline's length, in coordinates in which the mean metric is the identity. It is that
/// of a chain of springs of stiffness pace / extent, where a pace is a length per unit of extent.
class Preconditioner {
 public:
  /// For each segment, its norm under the mean metric and its chord. No pace is below `least_pace` times the line's.
  Preconditioner(const Vector& extents, const Vector& chords, double least_pace);

  /// The inverse times `gradient`, which has one row for each inner node.
  [[nodiscard]] Matrix solve(Matrix gradient) const;
  [[nodiscard]] const Vector& springs() const { return springs_; }

 private:
  Vector springs_;  ///< One for each segment.
  Vector pivots_;   ///< Of the LDLᵀ factors.
};

}  // namespace geodesica

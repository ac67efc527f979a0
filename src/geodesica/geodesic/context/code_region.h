#pragma once

#include "geodesica/geodesic/context/constant_metric.h"

namespace geodesica {

/// An axis-aligned box.
struct Box {
  RowVector low;
  RowVector high;

  /// Wider on each side by a share of its extent.
  [[nodiscard]] Box padded(double share) const { return {low - share * (high - low), high + share * (high - low)}; }
  [[nodiscard]] bool holds(const Eigen::Ref<const RowVector>& point) const {
    return (point.array() >= low.array() && point.array() <= high.array()).all();
  }
};

/// Where the bulk of the codes lies: all but a few that are far from the others.
struct CodeRegion {
  /// Null unless two of the codes differ.
  [[nodiscard]] static std::unique_ptr<const CodeRegion> of(const Matrix& codes);

  /// How far out the farthest of the points lies. It is at most 1 within the box and the ellipsoid around the bulk.
  [[nodiscard]] double reach(const Matrix& points) const;

  Matrix sample;  ///< Codes of the bulk, in a random order.
  RowVector mean;
  RowVector deviations;  ///< The standard deviation along each axis; positive even for a constant latent.
  Box box;
  ConstantMetric precision;  ///< (C + 0.01·diag C)⁻¹, where C is the covariance.
  double radius;             ///< The largest norm under `precision`, about the mean.
};

}  // namespace geodesica

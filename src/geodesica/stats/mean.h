#pragma once

#include "geodesica/manifold/manifold.h"

namespace geodesica {

struct MeanOptions {
  /// The mean has converged once error <= tolerance * (the root mean square distance to the points).
  SolverOptions solver;
  Vector weights;   ///< One for each point; equal if empty.
  RowVector start;  ///< If empty, the most central of some of the points.
};

struct Mean {
  RowVector point;
  double variance;  ///< The weighted mean squared distance to the points.
  double error;     ///< An estimate of the distance to that minimum.
  Status status;
};

/// A local minimum of the weighted sum of squared distances. The paths move with it, and are not solved anew.
[[nodiscard]] Mean frechet_mean(const Manifold& manifold, const Matrix& points, const MeanOptions& options = {});

struct PrincipalGeodesics {
  Mean mean;
  Matrix directions;  ///< Orthonormal tangent vectors at the mean, from the largest variance down.
  Vector variances;
  Rows scores;  ///< (points, directions), with the error and the status of each point's path from the mean.
};

/// Principal geodesic analysis (Fletcher et al., 2004): the principal components of the points' logarithms at their
/// mean.
[[nodiscard]] PrincipalGeodesics principal_geodesics(const Manifold& manifold, const Matrix& points, Index count,
                                                     const MeanOptions& options = {});

}  // namespace geodesica

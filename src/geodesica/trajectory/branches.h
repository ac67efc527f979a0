#pragma once

#include "geodesica/io/data_file.h"
#include "geodesica/latent/space.h"

namespace geodesica {

/// What the features do on the way to each end, in the rows themselves (docs/trajectories.md).
struct BranchTrends {
  struct Branch {
    std::string name;
    Vector times;  ///< Of the frames.
    Matrix mean;   ///< (frames, features)
    Matrix error;  ///< Its standard error. It is NaN if decoded codes stand in for the data.
  };
  /// A pointwise 95% confidence band reaches this many standard errors to either side.
  static constexpr double band = 1.96;

  /// The `count` features that vary most over all branches, for their noise.
  [[nodiscard]] std::vector<Index> changing(Index count) const;

  /// For a heat map: the features in the order of their peaks, and for each its means on all branches side by side,
  /// from 0 for the least to 1 for the greatest.
  struct Heat {
    std::vector<Index> features;
    Matrix values;
  };
  /// Of the `features`, which must be among the `names`.
  [[nodiscard]] Heat heat(std::vector<Index> features) const;

  std::vector<std::string> names;  ///< Of the features.
  std::vector<Branch> branches;
  Vector spreads;  ///< Of each feature over the rows.
};

/// A row counts in a branch by its `probabilities`, (rows, ends). `data` has the space's columns and a row for each of
/// the `times`. If it has no rows, the space's own data stands in, or else its decoded codes.
[[nodiscard]] BranchTrends branch_trends(const Space& space, const io::Data& data, const Vector& times,
                                         const Matrix& probabilities, const std::vector<std::string>& ends,
                                         Index frames = 50);

}  // namespace geodesica

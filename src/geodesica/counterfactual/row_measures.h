#pragma once

#include "geodesica/counterfactual/profile.h"
#include "geodesica/net/cpu/program.h"

namespace geodesica::counterfactual {

/// How badly the space's model explains rows: −log p(row, its code), up to a constant.
class Oddness {
 public:
  Oddness(const Space& space, const Profile& profile);
  [[nodiscard]] Vector operator()(const Matrix& rows) const;

 private:
  /// The codes, and the decoded values.
  [[nodiscard]] std::pair<Matrix, Matrix> rebuild(const Matrix& values) const;

  const Space& space_;
  const Profile& profile_;
  RowVector center_;    ///< Of the codes.
  RowVector variance_;  ///< Of the codes.
  RowVector noise_;     ///< The variance of each value's error.
};

/// How many times as long a straight line between two rows is under a metric as without it.
class Stretch {
 public:
  Stretch(const Space& space, const AmbientMetric& metric, const Profile& profile);
  [[nodiscard]] bool steers() const { return program_ != nullptr; }
  [[nodiscard]] Vector operator()(const Matrix& from, const Matrix& to) const;

 private:
  const Profile& profile_;
  Eigen::RowVectorXf means_;               ///< Stand in for missing values.
  std::unique_ptr<net::Program> program_;  ///< The ratio of the speeds at each of a few places.
  std::shared_ptr<const OwnCost> cost_;
};

}  // namespace geodesica::counterfactual

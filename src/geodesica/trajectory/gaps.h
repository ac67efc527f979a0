#pragma once

#include "geodesica/manifold/path.h"

namespace geodesica {

/// Tells how far paths get from the codes, without a row of the decoder. Calls come from one thread at a time.
class Gaps {
 public:
  explicit Gaps(const Matrix& codes);

  /// The largest distance from the path to the nearest code, in units of the spacing of the codes there
  /// (docs/trajectories.md). It is 0 if the codes are too few to tell.
  [[nodiscard]] double of(const Path& path) const;

  /// A sentence on those of the paths that cross an empty region; empty if none does.
  [[nodiscard]] std::string note(std::span<const Path> paths) const;

  /// Past this, a path crosses an empty region.
  static constexpr double empty = 2;
  /// Of a larger batch, `note` checks only so many.
  static constexpr Index checked_paths = 256;

 private:
  [[nodiscard]] Eigen::ArrayXf squares(const Eigen::RowVectorXf& point) const;
  [[nodiscard]] float spacing(Index code) const;

  RowVector origin_;
  double unit_ = 1;  ///< Keeps squares in the range of float32.
  Eigen::MatrixXf sample_;
  mutable std::vector<float> spacings_;  ///< Negative until it is needed.
};

}  // namespace geodesica

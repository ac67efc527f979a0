#pragma once

#include <algorithm>

#include "geodesica/geodesic/roadmaps/metric_grid.h"
#include "geodesica/manifold/curve.h"

namespace geodesica {

/// A two-dimensional metric, interpolated from a grid. It holds square roots of the tensors, since only those
/// interpolate to the right length across a thin wall. Places are in the unit square.
class MetricTable {
 public:
  using Place = Eigen::Vector2f;

  explicit MetricTable(const MetricGrid& grid);

  [[nodiscard]] float side() const { return side_; }
  [[nodiscard]] Place place(ConstRowView point) const {
    return {static_cast<float>((point[0] - low_[0]) / extent_[0]),
            static_cast<float>((point[1] - low_[1]) / extent_[1])};
  }
  [[nodiscard]] Matrix points(std::span<const Place> places) const;
  /// What a length of 1 stands for.
  [[nodiscard]] double unit() const { return unit_; }

  /// Of a straight segment, by the midpoint rule on `samples` pieces. NaN where the metric is not defined.
  [[nodiscard]] float length(const Place& a, const Place& b, int samples) const {
    const Place step = (b - a) / static_cast<float>(samples);

    float sum = 0;
    Place at = (a + step / 2) * side_ - Place::Constant(0.5F);
    for (int i = 0; i < samples; ++i, at += step * side_) {
      const float x = std::clamp(at.x(), 0.0F, side_ - 1.001F);
      const float y = std::clamp(at.y(), 0.0F, side_ - 1.001F);
      const auto column = static_cast<int>(x);
      const auto row = static_cast<int>(y);
      const Eigen::Array4f* const near = &roots_[Index{row} * columns_ + column];
      const float right = x - static_cast<float>(column);
      const Eigen::Array4f below = near[0] + right * (near[1] - near[0]);
      const Eigen::Array4f above = near[columns_] + right * (near[columns_ + 1] - near[columns_]);
      const Eigen::Array4f root = below + (y - static_cast<float>(row)) * (above - below);
      const float u = root[0] * step.x() + root[1] * step.y();
      const float v = root[1] * step.x() + root[2] * step.y();
      sum += std::sqrt(u * u + v * v);
    }
    return sum;
  }

 private:
  std::vector<Eigen::Array4f> roots_;  ///< The entries xx, xy and yy.
  Index columns_;
  float side_;
  Eigen::RowVector2d low_;
  Eigen::RowVector2d extent_;
  double unit_ = 1;
};

}  // namespace geodesica

#pragma once

#include <array>

#include "geodesica/geodesic/grid/metric_grid.h"
#include "geodesica/manifold/curve.h"

namespace geodesica {

/// A two-dimensional metric, interpolated from a grid without its rim. It holds square roots of the tensors, since only
/// those interpolate to the right length across a thin wall. Places are in the unit square.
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

  /// Of each segment of a polyline, by the midpoint rule on its number of `samples`. NaN where the metric is not
  /// defined.
  void measure(std::span<const Place> nodes, std::span<const int> samples, std::span<float> lengths) const;

  /// Of one segment's length: the gradient in each end, and the Hessian in the ends' offsets across the segment.
  struct Derivatives {
    std::array<Place, 2> slopes;
    float first;
    float mixed;
    float second;
  };
  void differentiate(std::span<const Place> nodes, std::span<const int> samples, std::span<Derivatives> out) const;

 private:
  std::vector<Eigen::Array4f> roots_;  ///< The entries xx, xy and yy.
  Index columns_;
  float side_;
  Eigen::RowVector2d low_;
  Eigen::RowVector2d extent_;
  double unit_ = 1;
};

}  // namespace geodesica

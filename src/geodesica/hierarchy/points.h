#pragma once

#include <memory>

#include "geodesica/hierarchy/layout.h"
#include "geodesica/hierarchy/model.h"

namespace geodesica::hierarchy {

/// One node against some others. The arrays have room for a multiple of the kernels' lanes.
struct Comparison {
  std::vector<std::int64_t> offsets;
  Eigen::ArrayXd squares;
  Eigen::ArrayXd likeness;  ///< Falls with the distance, as exp(−2·distance) in hyperbolic space; only ratios count.
};

/// The points during training, in one geometry.
class Points {
 public:
  virtual ~Points() = default;

  virtual void compare(std::int32_t node, std::span<const std::int32_t> others, Comparison& comparison) const = 0;
  /// Adds to the gradient of `node` alone, for a loss that grows by `weight` with its distance from `other`.
  virtual void pull(std::int32_t node, std::int32_t other, double weight, bool is_child) = 0;
  /// Follows a node's gradient, and clears it. Different nodes may be pulled and moved at once.
  virtual void move(std::int32_t node, double rate) = 0;
  /// Moves what all nodes share, before they move.
  virtual void move_shared(double /*rate*/) {}

  /// All that steps change.
  [[nodiscard]] virtual std::span<double> state() = 0;
  virtual void write(HierarchyModel& model) const = 0;
};

/// Those of hyperbolic space, for a caller that computes gradients itself.
class PolarPoints : public Points {
 public:
  /// A node's unit direction, then eʳ, e⁻ʳ and its radius r.
  [[nodiscard]] virtual const double* place(std::int32_t node) const = 0;
  /// In its direction and in its radius, then a bound on the second derivative in its direction.
  [[nodiscard]] virtual double* gradient(std::int32_t node) = 0;
};

[[nodiscard]] std::unique_ptr<PolarPoints> hyperbolic_points(const Layout& layout, HierarchyOptimizer optimizer);
[[nodiscard]] std::unique_ptr<Points> flat_points(const Matrix& start, const RowVector& translation,
                                                  bool moves_translation, HierarchyOptimizer optimizer);

}  // namespace geodesica::hierarchy

#include "geodesica/core/points.h"
#include "geodesica/hierarchy/points.h"
#include "geodesica/kernels/distances.h"

namespace geodesica::hierarchy {
namespace {

/// The translation is kept as one more point, after the nodes.
class FlatPoints final : public Points {
 public:
  FlatPoints(const Matrix& start, const RowVector& translation, bool moves_translation, HierarchyOptimizer optimizer)
      : dim_(start.cols()),
        count_(start.rows()),
        moves_translation_(moves_translation),
        optimizer_(optimizer),
        state_(Matrix::Zero(2 * count_ + 2, dim_ + 1)),
        gradients_(Matrix::Zero(count_ + 1, dim_)),
        as_child_(Matrix::Zero(moves_translation ? count_ : 0, dim_)) {
    state_.topLeftCorner(count_ + 1, dim_) = stack_rows(start, translation);
  }

  void compare(std::int32_t node, std::span<const std::int32_t> others, Comparison& c) const override {
    const auto count = std::ssize(others);
    const RowVector query = point(node) + point(count_);
    for (Index k = 0; k < count; ++k) c.offsets[k] = others[k] * state_.cols();
    kernels::gathered_squares(state_.data(), c.offsets.data(), count, std::span(query.data(), dim_), c.squares.data());
    c.squares.head(count) = c.squares.head(count).sqrt();
    c.likeness.head(count) = (c.squares.head(count).minCoeff() - c.squares.head(count)).max(-300).exp();
  }

  void pull(std::int32_t node, std::int32_t other, double weight, bool is_child) override {
    const auto step = point(node) - point(other) + (is_child ? 1.0 : -1.0) * point(count_);
    const double factor = weight / (step.norm() + 1e-9);
    gradients_.row(node) += factor * step;
    if (is_child && moves_translation_) as_child_.row(node) += factor * step;
  }

  void move(std::int32_t node, double rate) override {
    auto step = gradients_.row(node);
    if (step.isZero(0)) return;
    if (optimizer_ != HierarchyOptimizer::sgd) {
      auto moments = state_.row(count_ + 1 + node);
      moments.head(dim_) += 0.1 * (step - moments.head(dim_));
      moments[dim_] += (moments[dim_] == 0 ? 1 : 0.02) * (step.squaredNorm() - moments[dim_]);
      step = moments.head(dim_) / (std::sqrt(moments[dim_]) + 1e-12);
    }
    state_.row(node).head(dim_) -= std::min(rate, 10 / step.norm()) * step;
    step.setZero();
  }

  void move_shared(double rate) override {
    if (!moves_translation_) return;
    for (const auto& share : as_child_.rowwise()) gradients_.row(count_) += share / static_cast<double>(count_);
    as_child_.setZero();
    move(static_cast<std::int32_t>(count_), rate);
  }

  [[nodiscard]] std::span<double> state() override { return {state_.data(), static_cast<size_t>(state_.size())}; }

  void write(HierarchyModel& model) const override {
    model.vectors = state_.topLeftCorner(count_, dim_);
    model.translation = point(count_);
  }

 private:
  [[nodiscard]] Eigen::Map<const RowVector> point(Index node) const { return {&state_(node, 0), dim_}; }

  Index dim_;
  Index count_;
  bool moves_translation_;
  HierarchyOptimizer optimizer_;
  Matrix state_;  ///< The points; below those, each one's moving averages.
  Matrix gradients_;
  Matrix as_child_;
};

}  // namespace

std::unique_ptr<Points> flat_points(const Matrix& start, const RowVector& translation, bool moves_translation,
                                    HierarchyOptimizer optimizer) {
  return std::make_unique<FlatPoints>(start, translation, moves_translation, optimizer);
}

}  // namespace geodesica::hierarchy

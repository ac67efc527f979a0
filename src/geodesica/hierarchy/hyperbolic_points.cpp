// Points are kept as a radius r and a direction ξ, which loses no digits far from the origin:
// cosh d = cosh(r − r′) + sinh r·sinh r′·‖ξ − ξ′‖² / 2.

#include "geodesica/hierarchy/points.h"
#include "geodesica/kernels/distances.h"

namespace geodesica::hierarchy {
namespace {

constexpr double min_radius = 1e-3;

class HyperbolicPoints final : public PolarPoints {
 public:
  HyperbolicPoints(const Layout& layout, HierarchyOptimizer optimizer)
      : dim_(layout.directions.cols()),
        count_(layout.radii.size()),
        optimizer_(optimizer),
        state_(Matrix::Zero(2 * count_, dim_ + 3)),
        gradients_(Matrix::Zero(count_, dim_ + 2)) {
    state_.topLeftCorner(count_, dim_) = layout.directions;
    for (Index node = 0; node < count_; ++node) set_radius(node, layout.radii[node]);
  }

  void compare(std::int32_t node, std::span<const std::int32_t> others, Comparison& c) const override {
    const auto count = std::ssize(others);
    for (Index k = 0; k < count; ++k) c.offsets[k] = others[k] * state_.cols();
    kernels::gathered_squares(state_.data(), c.offsets.data(), count, std::span(&state_(node, 0), dim_),
                              c.squares.data());
    for (Index k = 0; k < count; ++k)
      c.squares[k] = std::max(1.0, cosh_distance(&state_(node, dim_), &state_(others[k], dim_), c.squares[k]));
    const auto cosh = c.squares.head(count);
    c.likeness.head(count) = (cosh + (cosh.square() - 1).sqrt()).inverse().square();
  }

  void pull(std::int32_t node, std::int32_t other, double weight, bool /*is_child*/) override {
    const auto step = state_.row(node).head(dim_) - state_.row(other).head(dim_);
    const double square = step.squaredNorm();
    const double* const a = &state_(node, dim_);
    const double* const b = &state_(other, dim_);
    const double cosh = cosh_distance(a, b, square);
    const double factor = weight / std::sqrt(std::max(cosh * cosh - 1, 1e-12));
    const double stiffness = factor * sinh(a) * sinh(b);
    gradients_.row(node).head(dim_) += stiffness * step;
    gradients_(node, dim_) += factor * (a[0] * b[1] - a[1] * b[0] + (a[0] + a[1]) * sinh(b) * square / 2) / 2;
    gradients_(node, dim_ + 1) += std::abs(stiffness);
  }

  void move(std::int32_t node, double rate) override {
    auto gradient = gradients_.row(node);
    if (gradient[dim_ + 1] == 0) return;
    auto direction = state_.row(node).head(dim_);
    gradient.head(dim_) -= gradient.head(dim_).dot(direction) * direction;
    optimizer_ == HierarchyOptimizer::polar ? move_polar(node, rate) : move_riemannian(node, rate);
    gradient.setZero();
  }

  [[nodiscard]] std::span<double> state() override { return {state_.data(), static_cast<size_t>(state_.size())}; }

  [[nodiscard]] const double* place(std::int32_t node) const override { return &state_(node, 0); }
  [[nodiscard]] double* gradient(std::int32_t node) override { return &gradients_(node, 0); }

  void write(HierarchyModel& model) const override {
    model.vectors = Vector((state_.col(dim_ + 2).head(count_).array() / 2).tanh()).asDiagonal() *
                    state_.topLeftCorner(count_, dim_);
  }

 private:
  /// Each takes (eʳ, e⁻ʳ).
  static double sinh(const double* a) { return (a[0] - a[1]) / 2; }
  static double cosh_distance(const double* a, const double* b, double square) {
    return (a[0] * b[1] + a[1] * b[0] + sinh(a) * sinh(b) * square) / 2;
  }

  void set_radius(Index node, double radius) {
    radius = std::clamp(radius, min_radius, max_radius);
    const double growth = std::exp(radius);
    state_.row(node).tail(3) << growth, 1 / growth, radius;
  }

  /// A Riemannian step turns a far point by next to nothing, though its ancestors' caps are wide. Dividing by the
  /// stiffness moves it by a share of the angles that matter to it instead.
  void move_polar(std::int32_t node, double rate) {
    const auto gradient = gradients_.row(node);
    auto moments = state_.row(count_ + node);
    constexpr double decay = 0.8;
    constexpr double turn = 3;
    moments[dim_] += (1 - decay) * (gradient[dim_] - moments[dim_]);
    double& square = moments[dim_ + 1];

    square = square == 0 ? gradient[dim_] * gradient[dim_] : 0.98 * square + 0.02 * gradient[dim_] * gradient[dim_];

    moments.head(dim_) = decay * moments.head(dim_) + gradient.head(dim_) / gradient[dim_ + 1];
    auto direction = state_.row(node).head(dim_);
    direction -= std::min(turn * rate, 1.0) * moments.head(dim_);
    direction.normalize();
    set_radius(node, state_(node, dim_ + 2) - rate * moments[dim_] / (std::sqrt(square) + 1e-12));
  }

  /// Along the geodesic. The gradient and the momentum are kept in the orthonormal frame of the polar coordinates.
  void move_riemannian(std::int32_t node, double rate) {
    auto direction = state_.row(node).head(dim_);
    auto step = gradients_.row(node).head(dim_ + 1);
    const double* const a = &state_(node, dim_);
    step.head(dim_) /= sinh(a);
    if (optimizer_ == HierarchyOptimizer::adam) {
      auto moments = state_.row(count_ + node);
      moments.head(dim_) -= moments.head(dim_).dot(direction) * direction;
      moments.head(dim_ + 1) += 0.1 * (step - moments.head(dim_ + 1));
      moments[dim_ + 1] += (moments[dim_ + 1] == 0 ? 1 : 0.02) * (step.squaredNorm() - moments[dim_ + 1]);
      step = moments.head(dim_ + 1) / (std::sqrt(moments[dim_ + 1]) + 1e-12);
    }
    const double norm = step.norm() + 1e-300;
    const double length = std::min(rate * norm, 1.0);
    const double across = -std::sinh(length) / norm;
    // The point's spatial part on the hyperboloid.
    step.head(dim_) =
        across * step.head(dim_) + (std::cosh(length) * sinh(a) + across * step[dim_] * (a[0] + a[1]) / 2) * direction;
    const double size = step.head(dim_).norm();
    if (size > 0) direction = step.head(dim_) / size;
    set_radius(node, std::asinh(size));
  }

  Index dim_;
  Index count_;
  HierarchyOptimizer optimizer_;
  Matrix state_;      ///< For each node ξ, eʳ, e⁻ʳ and r; below those, each one's moving averages.
  Matrix gradients_;  ///< In ξ, in r, and the stiffness: a bound on the second derivative in ξ.
};

}  // namespace

std::unique_ptr<PolarPoints> hyperbolic_points(const Layout& layout, HierarchyOptimizer optimizer) {
  return std::make_unique<HyperbolicPoints>(layout, optimizer);
}

}  // namespace geodesica::hierarchy

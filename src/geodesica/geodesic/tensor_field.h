#pragma once

#include <functional>

#include "geodesica/geodesic/metric.h"

namespace geodesica {

/// A metric given by its tensors, in double precision. A segment's length is Simpson's rule on its speed, and
/// derivatives of the tensors are central differences, so this suits a few dimensions.
class TensorField final : public Metric {
 public:
  /// Maps (n, dim) points to (n, dim·dim) symmetric tensors, with NaN for a point outside the domain.
  using Tensors = std::function<Matrix(ConstMatrixView points)>;

  /// For points of `dim` coordinates.
  TensorField(Index dim, Tensors tensors) : dim_(dim), tensors_(std::move(tensors)) {}

  [[nodiscard]] Index dim() const override { return dim_; }
  void measure(std::span<Polyline* const> lines) const override;
  [[nodiscard]] Matrix tensors(ConstMatrixView points) const override;

 private:
  Index dim_;
  Tensors tensors_;
};

}  // namespace geodesica

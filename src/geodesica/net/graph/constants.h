#pragma once

#include "geodesica/core/matrix.h"
#include "geodesica/net/graph/graph.h"

namespace geodesica::net {

/// A matrix as a constant of a graph, under `shape`, which defaults to its own.
[[nodiscard]] inline Value as_constant(ConstMatrixView matrix, const Shape& shape = {}) {
  const FloatMatrix values = matrix.cast<float>();
  return constant(shape.empty() ? Shape{matrix.rows(), matrix.cols()} : shape,
                  {values.data(), values.data() + values.size()});
}

/// A vector as a constant with one axis.
[[nodiscard]] inline Value as_values(const RowVector& values) { return as_constant(values, {values.size()}); }

/// The present values of an expression that has no inputs.
[[nodiscard]] inline RowVector values_of(const Value& value) {
  const Value frozen = freeze({{}, {value}}).outputs[0];
  return Eigen::Map<const Eigen::RowVectorXf>(frozen->fixed(), frozen->size).cast<double>();
}

}  // namespace geodesica::net

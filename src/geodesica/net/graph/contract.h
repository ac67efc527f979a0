#pragma once

#include "geodesica/net/graph/ops.h"

// Sums of products, arranged so that the whole product is never formed.

namespace geodesica::net {

/// sum(a · b, axes), as a matrix product. Both have the same rank, and broadcast against each other.
[[nodiscard]] Value contract(Value a, Value b, const Axes& axes);

/// A value as a product of factors of its rank, each with the extent 1 on the axes along which it does not change.
struct Factors {
  Value constant;  ///< The product of those that are constant.
  Values varying;
};
[[nodiscard]] Factors factors_of(const Value& x);

/// sum(x, axes). Where x is large weights times something small, as in the demodulation of StyleGAN2, it is a layer.
[[nodiscard]] Value sum_of_factors(const Value& x, const Axes& axes);

}  // namespace geodesica::net

#pragma once

#include <cstdint>

#include "geodesica/core/array.h"

namespace geodesica::kernels {

/// Every function passes NaN on.
enum class Function : std::uint8_t {
  identity,
  relu,
  leaky_relu,
  sigmoid,
  tanh,
  softplus,
  erf,
  exp,
  expm1,
  log,
  sqrt,
  reciprocal,
  reciprocal_sqrt,
  abs,
  floor,
  round,
  to_integer,  ///< Towards zero, and then wrapped into the range of a type.
  log1p,
  sin,
  cos,
  atan,
};

struct Activation {
  Function function = Function::identity;
  /// Of `leaky_relu` below zero. For `to_integer`, the count of the type's values, negative if it has a sign; 0 for no
  /// limit.
  float slope = 0;
};

/// out[i] = f(x[i]). `out` may be `x`.
void map(Activation activation, const float* x, float* out, Index count);

enum class Arithmetic : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  maximum,
  minimum,
  greater,           ///< 1 where a > b, else 0.
  equal,             ///< 1 where a = b, else 0.
  gate,              ///< a where b > 0, else 0.
  sigmoid_adjoint,   ///< a·b·(1 − b)
  multiply_nonzero,  ///< a·b, but 0 wherever a = 0, even if b is infinite.
};

/// An array, or one number that stands for all its elements.
struct Operand {
  const float* values;
  bool repeated = false;
};

/// out[i] = a[i] ∘ b[i]. `out` may be either operand.
void combine(Arithmetic arithmetic, Operand a, Operand b, float* out, Index count);

}  // namespace geodesica::kernels

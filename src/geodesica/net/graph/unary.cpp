#include <numbers>

#include "geodesica/net/graph/operators.h"

namespace geodesica::net {

// In terms of the output y where possible, so that y can overwrite x.
Value op::Unary::jvp(const Value& self, size_t /*i*/, const Value& tangent) const {
  const Value& y = self;
  const Value& x = y->inputs[0];
  const Value& t = tangent;
  const Value one = scalar(1);
  const float slope = activation.slope;
  // For slopes that can be infinite in a branch that `where` discards, or at the tip of a norm.
  const auto times = [&](const Value& factor) { return combine(Arithmetic::multiply_nonzero, t, factor); };
  using enum Function;
  switch (activation.function) {
    case relu: return gate(t, y);
    case leaky_relu: return t * scalar(slope) + gate(t, slope >= 0 ? y : x) * scalar(1 - slope);
    case sigmoid: return combine(Arithmetic::sigmoid_adjoint, t, y);
    case tanh: return t * (one - y * y);
    case softplus: return t * map(sigmoid, x);
    case erf: return t * map(exp, -(x * x)) * scalar(2 * std::numbers::inv_sqrtpi);
    case exp: return times(y);
    case expm1: return times(y + one);
    case log: return times(map(reciprocal, x));
    case log1p: return times(map(reciprocal, x + one));
    case sqrt: return times(scalar(0.5) / y);
    case reciprocal: return times(-(y * y));
    case reciprocal_sqrt: return times(y * y * y * scalar(-0.5));
    case abs: return gate(t, x) - gate(t, -x);
    case sin: return t * map(cos, x);
    case cos: return -(t * map(sin, x));
    case atan: return t / (one + x * x);
    case identity:
    case floor:
    case round:
    case to_integer: break;
  }
  return nullptr;
}

Value map(Function function, const Value& x, float slope) {
  if (const Axes* order = transpose_order(x)) return transpose(map(function, x->inputs[0], slope), *order);
  if (function_of(x) == Function::sqrt && function == Function::reciprocal) {
    return map(Function::reciprocal_sqrt, x->inputs[0]);
  }
  return make_node(op::Unary{{function, slope}}, {x}, x->shape);
}

std::optional<Function> function_of(const Value& value) {
  const auto* unary = operator_as<op::Unary>(value);
  return unary != nullptr ? std::optional(unary->activation.function) : std::nullopt;
}

Value detach(const Value& x) { return map(Function::identity, x); }

}  // namespace geodesica::net

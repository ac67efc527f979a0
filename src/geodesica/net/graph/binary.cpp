#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/net/graph/operators.h"

namespace geodesica::net {
namespace {

Value make_binary(Arithmetic arithmetic, const Value& a, const Value& b) {
  const Shape shape = broadcast_shapes(a->shape, b->shape);
  return make_node(op::Binary{arithmetic},
                   {a->constant && !b->constant ? a : broadcast(a, shape), b->constant ? b : broadcast(b, shape)},
                   shape);
}

bool is_all(const Value& x, float value) {
  return x->constant && std::ranges::all_of(*x->constant, [&](float entry) { return entry == value; });
}

}  // namespace

Value op::Binary::jvp(const Value& self, size_t i, const Value& tangent) const {
  const Value& a = self->inputs[0];
  const Value& b = self->inputs[1];
  const Value& t = tangent;
  using enum Arithmetic;
  switch (arithmetic) {
    case add: return t;
    case subtract: return i == 0 ? t : -t;
    case multiply: return t * self->inputs[1 - i];
    case multiply_nonzero: return i == 0 ? combine(arithmetic, t, b) : combine(arithmetic, a, t);
    case divide: return combine(multiply_nonzero, t, i == 0 ? map(Function::reciprocal, b) : -(self / b));
    case maximum:
    case minimum: {
      const Value second = arithmetic == maximum ? combine(greater, b, a) : combine(greater, a, b);
      return net::gate(t, i == 0 ? scalar(1) - second : second);
    }
    case gate: return i == 0 ? net::gate(t, b) : nullptr;
    case sigmoid_adjoint: return i == 0 ? combine(arithmetic, t, b) : t * a * (scalar(1) - b - b);
    case greater:
    case equal: break;
  }
  return nullptr;
}

Value combine(Arithmetic arithmetic, const Value& a, const Value& b) {
  const Shape shape = broadcast_shapes(a->shape, b->shape);
  if (arithmetic == Arithmetic::multiply ? is_all(b, 1) : arithmetic == Arithmetic::add && is_all(b, 0)) {
    return broadcast(a, shape);
  }
  for (const Value& operand : {a, b}) {
    if (const Axes* order = transpose_order(operand); order != nullptr && operand->shape == shape) {
      const auto beneath = [&](const Value& x) {
        return transpose(with_rank(x, operand->rank()), inverse_order(*order));
      };
      return transpose(make_binary(arithmetic, beneath(a), beneath(b)), *order);
    }
  }
  return make_binary(arithmetic, a, b);
}

std::optional<Arithmetic> arithmetic_of(const Value& value) {
  const auto* binary = operator_as<op::Binary>(value);
  return binary != nullptr ? std::optional(binary->arithmetic) : std::nullopt;
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  Shape shape = a.size() > b.size() ? a : b;
  const Shape& shorter = a.size() > b.size() ? b : a;
  auto extent = shape.end() - std::ssize(shorter);
  for (const Index other : shorter) {
    if (*extent == 1) *extent = other;
    if (other != 1 && other != *extent)
      throw InputError("shapes {} and {} do not broadcast", to_string(a), to_string(b));
    ++extent;
  }
  return shape;
}

std::vector<float> repeating_values(const Value& constant, const Shape& shape) {
  const auto first = std::ranges::find_if(constant->shape, [](Index extent) { return extent != 1; });
  const Shape core(first, constant->shape.end());
  return *broadcast(reshape(constant, core), Shape(shape.end() - std::ssize(core), shape.end()))->constant;
}

}  // namespace geodesica::net

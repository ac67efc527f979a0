#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/net/graph/operators.h"

namespace geodesica::net {

Value op::Transpose::vjp(const Value& /*self*/, size_t /*i*/, const Value& cotangent) const {
  return transpose(cotangent, inverse_order(order));
}

Shape reordered(const Shape& values, const Axes& order) {
  Shape result(order.size());
  std::ranges::transform(order, result.begin(), [&](Index axis) { return values[axis]; });
  return result;
}

Value transpose(const Value& x, const Axes& order) {
  if (!std::ranges::is_permutation(order, index_range(0, x->rank()))) {
    throw InputError("{} is not an order of the axes of {}", to_string(order), to_string(x->shape));
  }
  if (const Axes* first = transpose_order(x)) return transpose(x->inputs[0], reordered(*first, order));
  Axes moved = order;
  std::erase_if(moved, [&](Index axis) { return x->shape[axis] == 1; });
  if (std::ranges::is_sorted(moved)) return reshape(x, reordered(x->shape, order));
  return make_node(op::Transpose{order}, {x}, reordered(x->shape, order));
}

Value move_axis(const Value& x, Index from, Index to) {
  Axes order = index_range(0, x->rank());
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return transpose(x, order);
}

const Axes* transpose_order(const Value& value) {
  const auto* found = operator_as<op::Transpose>(value);
  return found != nullptr ? &found->order : nullptr;
}

Value beneath_views(Value x) {
  while (is<op::Transpose, op::Reshape>(x)) x = x->inputs[0];
  return x;
}

Axes inverse_order(const Axes& order) {
  Axes inverse(order.size());
  for (Index i = 0; i < std::ssize(order); ++i) inverse[order[i]] = i;
  return inverse;
}

}  // namespace geodesica::net

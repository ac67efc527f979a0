#include "geodesica/net/graph/contract.h"

#include <algorithm>

#include "geodesica/net/graph/operators.h"

namespace geodesica::net {
namespace {

/// A product that is squared again and again has exponentially many factors.
constexpr int deepest_factor = 12;

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// With the extent 1 on each axis along which a constant only repeats.
Value without_repeats(Value x) {
  for (Index axis = 0; axis < x->rank() && x->size > 0; ++axis) {
    const Index inner = element_count(std::span(x->shape).subspan(axis + 1));
    const Index span = inner * x->shape[axis];
    bool repeats = true;
    for (const float* at = x->fixed(); repeats && at != x->fixed() + x->size; at += span)
      repeats = std::equal(at + inner, at + span, at);
    if (repeats) x = slice(x, axis, 0, 1);
  }
  return x;
}

Values list_factors(const Value& x, int depth) {
  const std::optional<Arithmetic> arithmetic = arithmetic_of(x);
  const bool keeps_axes = is<op::Reshape>(x) && without_ones(x->shape) == without_ones(x->inputs[0]->shape);
  if (depth == deepest_factor || !(is<op::Broadcast, op::Transpose>(x) || keeps_axes ||
                                   arithmetic == Arithmetic::multiply || arithmetic == Arithmetic::divide))
    return {x};
  Values factors = list_factors(x->inputs[0], depth + 1);
  for (const Value& factor : arithmetic ? list_factors(x->inputs[1], depth + 1) : Values())
    factors.push_back(arithmetic == Arithmetic::divide ? map(Function::reciprocal, factor) : factor);
  for (Value& factor : factors) {
    if (const Axes* order = transpose_order(x)) factor = transpose(factor, *order);
    Shape shape = x->shape;
    for (Index axis = 0, before = 0; keeps_axes && axis < x->rank(); ++axis) {
      if (shape[axis] == 1) continue;
      while (x->inputs[0]->shape[before] == 1) ++before;
      shape[axis] = factor->shape[before++];
    }
    factor = keeps_axes ? reshape(factor, shape) : with_rank(factor, x->rank());
  }
  return factors;
}

}  // namespace

Value contract(Value a, Value b, const Axes& axes) {
  const Shape shape = broadcast_shapes(a->shape, b->shape);
  Axes shared;
  Axes rows;
  Axes depth;
  Axes columns;
  for (Index axis = 0; axis < a->rank(); ++axis) {
    if (std::ranges::count(axes, axis) > 0) {
      if (b->shape[axis] == 1) a = sum(a, {axis});
      if (a->shape[axis] == 1) b = sum(b, {axis});
      depth.push_back(axis);
    } else {
      (b->shape[axis] == 1 ? rows : a->shape[axis] == 1 ? columns : shared).push_back(axis);
    }
  }
  const auto joined = [](std::initializer_list<Axes> groups) {
    Axes order;
    for (const Axes& group : groups) order.insert(order.end(), group.begin(), group.end());
    return order;
  };
  const auto stack = [&](const Value& x, const Axes& first, const Axes& second, const Axes& absent) {
    const auto extent = [&](const Axes& group) { return element_count(reordered(x->shape, group)); };
    return reshape(transpose(x, joined({shared, first, second, absent})),
                   {extent(shared), extent(first), extent(second)});
  };
  const Value product = matmul(stack(a, rows, depth, columns), stack(b, depth, columns, rows));
  const Axes order = joined({shared, rows, columns, depth});
  return transpose(reshape(product, reordered(reduced(shape, axes), order)), inverse_order(order));
}

Factors factors_of(const Value& x) {
  Factors factors{with_rank(scalar(1), x->rank())};
  for (const Value& factor : list_factors(x, 0)) {
    if (factor->constant) {
      factors.constant = without_repeats(factor) * factors.constant;
    } else {
      factors.varying.push_back(factor);
    }
  }
  return factors;
}

Value sum_of_factors(const Value& x, const Axes& axes) {
  const Values listed = list_factors(x, 0);
  Shape varying(x->rank(), 1);
  for (const Value& factor : listed) varying = factor->constant ? varying : broadcast_shapes(varying, factor->shape);
  if (x->constant || 16 * element_count(varying) > x->size) return sum(x, axes);
  const Factors factors = factors_of(x);
  Value product = with_rank(scalar(1), x->rank());
  for (const Value& factor : factors.varying) product = factor * product;
  // An axis along which nothing changes counts as often as it is long.
  const Shape changing = broadcast_shapes(product->shape, factors.constant->shape);
  const Index copies = element_count(reordered(x->shape, axes)) / element_count(reordered(changing, axes));
  return broadcast(contract(product, factors.constant, axes) * scalar(static_cast<double>(copies)),
                   reduced(x->shape, axes));
}

}  // namespace geodesica::net

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/net/graph/operators.h"

namespace geodesica::net {

Value op::MatMul::jvp(const Value& self, size_t i, const Value& tangent) {
  Values factors = self->inputs;
  factors[i] = tangent;
  return make_node(self->op, std::move(factors), self->shape);
}

Value op::MatMul::vjp(const Value& self, size_t i, const Value& cotangent) const {
  const Value& left = self->inputs[0];
  const Value& right = self->inputs[1];
  if (i == 0) return matmul(cotangent, transposed ? right : swap_last_axes(right));
  // Of the two ways to the same product, this takes the one that transposes the smaller factor.
  const bool swapped = cotangent->size < left->size;
  const Value product = swapped ? matmul(swap_last_axes(cotangent), left) : matmul(swap_last_axes(left), cotangent);
  return swapped == transposed ? product : swap_last_axes(product);
}

Value matmul(const Value& a, const Value& b) {
  if (a->rank() < 2 || b->rank() < 2 || a->shape.back() != b->shape[b->rank() - 2]) {
    throw InputError("cannot multiply {} by {}", to_string(a->shape), to_string(b->shape));
  }
  const Index m = a->shape[a->rank() - 2];
  const Index k = a->shape.back();
  const Index n = b->shape.back();
  const Index rank = std::max(a->rank(), b->rank());
  if (b->constant && b->size == k * n && b->size > 0) return with_rank(dense(a, reshape(b, {k, n})), rank);
  if (a->constant && a->size == m * k && a->size > 0)
    return with_rank(swap_last_axes(dense(swap_last_axes(b), reshape(a, {m, k}), true)), rank);
  const Shape leading =
      broadcast_shapes(Shape(a->shape.begin(), a->shape.end() - 2), Shape(b->shape.begin(), b->shape.end() - 2));
  const auto stack = [&](Index rows, Index columns) {
    Shape shape = leading;
    shape.insert(shape.end(), {rows, columns});
    return shape;
  };
  const Value right = broadcast(b, stack(k, n));
  const Axes* order = transpose_order(right);
  const bool transposed = order != nullptr && (*order)[rank - 2] == rank - 1;
  return make_node(op::MatMul{transposed}, {broadcast(a, stack(m, k)), transposed ? swap_last_axes(right) : right},
                   stack(m, n));
}

}  // namespace geodesica::net

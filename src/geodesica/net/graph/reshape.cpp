#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/net/graph/operators.h"

namespace geodesica::net {
namespace {

/// The stride of each axis of `shape` in the memory beneath a transpose, or nothing if one merges axes that are apart
/// there.
std::optional<Shape> strides_beneath(const Value& x, const Shape& shape) {
  const Shape beneath = row_major_strides(x->inputs[0]->shape);
  const Axes& order = *transpose_order(x);
  Shape strides(shape.size(), 0);
  Index left = 1;  // Of the run of x's axes that is being handed out, from the inside.
  Index stride = 0;
  for (Index axis = std::ssize(shape) - 1, next = x->rank() - 1; axis >= 0; --axis) {
    for (; left % shape[axis] != 0; --next) {
      if (x->shape[next] == 1) continue;
      if (left > 1 && beneath[order[next]] != stride * left) return std::nullopt;
      if (left == 1) stride = beneath[order[next]];
      left *= x->shape[next];
    }
    strides[axis] = stride;
    stride *= shape[axis];
    left /= shape[axis];
  }
  return strides;
}

}  // namespace

Value op::Reshape::vjp(const Value& self, size_t /*i*/, const Value& cotangent) {
  return reshape(cotangent, self->inputs[0]->shape);
}

Value reshape(const Value& x, const Shape& shape) {
  if (x->shape == shape) return x;
  if (element_count(shape) != x->size)
    throw InputError("cannot reshape {} to {}", to_string(x->shape), to_string(shape));
  if (is<op::Reshape>(x)) return reshape(x->inputs[0], shape);
  if (const std::optional<Shape> strides = is<op::Transpose>(x) ? strides_beneath(x, shape) : std::nullopt) {
    // An axis of extent 1 may lie anywhere, and keeps to the front.
    Axes places = index_range(0, std::ssize(shape));
    std::ranges::stable_sort(places, std::greater(),
                             [&](Index axis) { return shape[axis] == 1 ? x->size : (*strides)[axis]; });
    Shape beneath;
    for (const Index axis : places) beneath.push_back(shape[axis]);
    return transpose(reshape(x->inputs[0], beneath), inverse_order(places));
  }
  return make_node(op::Reshape{}, {x}, shape);
}

Value with_rank(const Value& x, Index rank) {
  Shape shape = x->shape;
  shape.insert(shape.begin(), std::max<Index>(0, rank - x->rank()), 1);
  return reshape(x, shape);
}

}  // namespace geodesica::net

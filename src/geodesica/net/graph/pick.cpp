#include "geodesica/core/error.h"
#include "geodesica/net/graph/operators.h"

namespace geodesica::net {

Value op::Pick::jvp(const Value& self, size_t i, const Value& tangent) {
  return i == 0 ? make_node(self->op, {tangent, self->inputs[1]}, self->shape) : nullptr;
}

Value op::Pick::vjp(const Value& self, size_t i, const Value& cotangent) const {
  return i == 0 ? make_node(Pick{!spreads}, {cotangent, self->inputs[1]}, self->inputs[0]->shape) : nullptr;
}

Value pick(const Value& x, const Value& indices) {
  if (x->rank() != 3 || indices->rank() != 2 || x->shape[0] != indices->shape[0])
    throw InputError("indices {} do not fit {}", to_string(indices->shape), to_string(x->shape));
  if (x->shape[1] > max_exact_integer)
    throw InputError("an index that depends on the code is past the limit of {} entries", max_exact_integer);
  return make_node(op::Pick{false}, {x, indices}, {x->shape[0], indices->shape[1], x->shape[2]});
}

}  // namespace geodesica::net

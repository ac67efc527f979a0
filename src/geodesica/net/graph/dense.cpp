#include "geodesica/core/error.h"
#include "geodesica/net/graph/operators.h"

namespace geodesica::net {

Value op::Dense::jvp(const Value& self, size_t /*i*/, const Value& tangent) {
  return make_node(self->op, {tangent, self->inputs[1], filled(self->inputs[2]->shape, 0)}, self->shape);
}

Value op::Dense::vjp(const Value& self, size_t /*i*/, const Value& cotangent) const {
  return dense(cotangent, self->inputs[1], !transposed);
}

Value dense(const Value& x, const Value& weights, bool transposed, const Value& bias) {
  if (x->rank() == 0 || weights->rank() != 2 || weights->shape[transposed ? 1 : 0] != x->shape.back()) {
    throw InputError("weights {} do not fit an input {}", to_string(weights->shape), to_string(x->shape));
  }
  Shape shape = x->shape;
  shape.back() = weights->shape[transposed ? 0 : 1];
  return make_node(op::Dense{transposed},
                   {x, weights, bias ? reshape(bias, {shape.back()}) : filled({shape.back()}, 0)}, shape);
}

}  // namespace geodesica::net

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/net/graph/operators.h"

namespace geodesica::net {

Value op::Resample::vjp(const Value& self, size_t /*i*/, const Value& cotangent) const {
  std::vector<Tap> reversed = taps;
  for (Tap& tap : reversed) std::swap(tap.to, tap.from);
  return resample(cotangent, axis, self->inputs[0]->shape[axis], std::move(reversed));
}

Value resample(const Value& x, Index axis, Index extent, std::vector<Tap> taps) {
  if (const Axes* order = transpose_order(x)) {
    return transpose(resample(x->inputs[0], (*order)[axis], extent, std::move(taps)), *order);
  }
  std::erase_if(taps, [](const Tap& tap) { return tap.weight == 0; });
  bool identity = extent == x->shape[axis] && extent == std::ssize(taps);
  for (Index i = 0; const Tap& tap : taps) {
    if (tap.from < 0 || tap.from >= x->shape[axis]) {
      throw InputError("index {} is outside axis {} of {}", tap.from, axis, to_string(x->shape));
    }
    identity = identity && tap.to == i && tap.from == i && tap.weight == 1;
    ++i;
  }
  if (identity) return x;
  Shape shape = x->shape;
  shape[axis] = extent;
  return make_node(op::Resample{axis, std::move(taps)}, {x}, shape);
}

}  // namespace geodesica::net

#include "geodesica/net/cpu/kernel.h"

#include "geodesica/kernels/buffer.h"
#include "geodesica/net/graph/budget.h"

namespace geodesica::net {
namespace {

Kernel kernel_of(const op::Reshape& /*op*/, const Node& /*node*/) { return {}; }

}  // namespace

Kernel make_kernel(const Value& value) {
  return std::visit([&](const auto& op) { return kernel_of(op, *value); }, *value->op);
}

double multiply_adds_of(const Value& value) {
  if (const auto* convolution = operator_as<op::Convolve>(value))
    return static_cast<double>(value->shape[0] * element_count(convolution->window.coarse) * value->inputs[1]->size);
  return is<op::Dense, op::MatMul>(value) ? static_cast<double>(value->size * value->inputs[0]->shape.back()) : 0;
}

std::vector<float> fold_constants(const Value& value) {
  Budget::spend(1, multiply_adds_of(value) / 64);
  const Kernel kernel = make_kernel(value);
  std::vector<const float*> arguments;
  for (const Value& x : value->inputs) arguments.push_back(x->fixed());
  std::vector<float> values(value->size);
  const kernels::Buffer scratch(kernel.scratch_size);
  kernel.run({arguments, values.data(), scratch.data(), 1});
  return values;
}

}  // namespace geodesica::net

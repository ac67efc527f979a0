#include "geodesica/core/error.h"
#include "geodesica/net/onnx/writer.h"
#include "geodesica/net/operator.h"
#include "geodesica/net/ops.h"

namespace geodesica::net {
namespace {

class Reshape final : public LinearOperator {
 public:
  [[nodiscard]] Kernel compile(const Node& /*node*/) const override { return {}; }
  [[nodiscard]] Value vjp(const Value& self, size_t /*i*/, const Value& cotangent) const override {
    return reshape(cotangent, self->inputs[0]->shape);
  }
  std::string write(const Node& node, onnx::Writer& writer) const override {
    return writer.reshape(writer.name(node.inputs[0]), node.shape);
  }

  [[nodiscard]] Access access() const override { return Access::view; }
};

}  // namespace

Value reshape(const Value& x, const Shape& shape) {
  if (x->shape == shape) return x;
  if (element_count(shape) != x->size)
    throw InputError("cannot reshape {} to {}", to_string(x->shape), to_string(shape));
  if (operator_as<Reshape>(x) != nullptr) return reshape(x->inputs[0], shape);
  return make_node(std::make_shared<Reshape>(), {x}, shape);
}

Value with_rank(const Value& x, Index rank) {
  Shape shape = x->shape;
  shape.insert(shape.begin(), std::max<Index>(0, rank - x->rank()), 1);
  return reshape(x, shape);
}

}  // namespace geodesica::net

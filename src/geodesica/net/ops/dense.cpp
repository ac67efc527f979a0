#include "geodesica/core/error.h"
#include "geodesica/kernels/product.h"
#include "geodesica/net/operator.h"
#include "geodesica/net/ops.h"

namespace geodesica::net {
namespace {

class Dense final : public Layer {
 public:
  explicit Dense(bool transposed) : transposed_(transposed) {}

  [[nodiscard]] Kernel compile(const Node& node) const override {
    const Index ins = node.inputs[0]->shape.back();
    const Index outs = node.shape.back();
    const auto packed = std::make_shared<kernels::PackedMatrix>(
        node.inputs[1]->constant->data(), strided_offsets({ins}, {transposed_ ? 1 : outs}),
        strided_offsets({outs}, {transposed_ ? ins : 1}), node.inputs[2]->constant->data());
    return {.run = [packed, ins, outs, vectors = node.size / outs](
                       const Buffers& b) { packed->multiply(b.inputs[0], ins, b.rows * vectors, b.out, outs); },
            .multiply_adds = static_cast<double>(node.size * ins)};
  }

  [[nodiscard]] Value vjp(const Value& self, size_t /*i*/, const Value& cotangent) const override {
    return dense(cotangent, self->inputs[1], !transposed_);
  }
  [[nodiscard]] Value scaled_weights(const Value& weights, const Value& scale) const override {
    return weights * (transposed_ ? reshape(scale, {scale->size, 1}) : scale);
  }
  [[nodiscard]] Access access() const override { return Access::batched; }

 private:
  bool transposed_;
};

}  // namespace

Value dense(const Value& x, const Value& weights, bool transposed, const Value& bias) {
  if (x->rank() == 0 || weights->rank() != 2 || weights->shape[transposed ? 1 : 0] != x->shape.back()) {
    throw InputError("weights {} do not fit an input {}", to_string(weights->shape), to_string(x->shape));
  }
  Shape shape = x->shape;
  shape.back() = weights->shape[transposed ? 0 : 1];
  return make_node(std::make_shared<Dense>(transposed),
                   {x, weights, bias ? reshape(bias, {shape.back()}) : filled({shape.back()}, 0)}, shape);
}

}  // namespace geodesica::net

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/kernels/gradients.h"
#include "geodesica/kernels/product.h"
#include "geodesica/kernels/rounded.h"
#include "geodesica/net/onnx/writer.h"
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
    const auto packed = std::make_shared<kernels::PackedMatrix>(ins, outs);
    const auto repack = [packed, weights = node.inputs[1], bias = node.inputs[2],
                         rows = strided_offsets({ins}, {transposed_ ? 1 : outs}),
                         columns = strided_offsets({outs}, {transposed_ ? ins : 1})] {
      packed->assign(weights->fixed(), rows, columns, bias->fixed());
    };
    repack();
    const Index vectors = node.size / outs;
    const bool shared = node.inputs[0]->constant != nullptr;
    const auto run = [=](const Buffers& b) {
      packed->multiply(b.inputs[0], ins, (shared ? 1 : b.rows) * vectors, b.out, outs);
      for (Index row = 1; shared && row < b.rows; ++row)
        std::copy_n(b.out, vectors * outs, b.out + row * vectors * outs);
    };
    return {run, 0, static_cast<double>(node.size * ins), repack};
  }

  [[nodiscard]] std::optional<Kernel> compile_draft(const Node& node) const override {
    const Index ins = node.inputs[0]->shape.back();
    const Index outs = node.shape.back();
    const auto& weights = node.inputs[1]->constant;
    if (node.inputs[0]->constant || !weights || !kernels::RoundedMatrix::suits(*weights, ins, outs))
      return std::nullopt;
    const auto matrix = std::make_shared<kernels::RoundedMatrix>(
        weights->data(), strided_offsets({ins}, {transposed_ ? 1 : outs}),
        strided_offsets({outs}, {transposed_ ? ins : 1}), node.inputs[2]->fixed(), ins);
    constexpr Index batch = 96;
    const kernels::Patches rows{strided_offsets({batch}, {ins / 2}), index_range(0, ins / 2),
                                strided_offsets({batch}, {outs})};
    const auto run = [=, vectors = node.size / outs](const Buffers& b) {
      float* const units = b.scratch;
      float* const pairs = b.scratch + batch;
      for (Index first = 0; first < b.rows * vectors; first += batch) {
        const Index count = std::min(b.rows * vectors - first, Index{batch});
        for (Index i = 0; i < count; ++i)
          units[i] = kernels::round_to_pairs(b.inputs[0] + (first + i) * ins, ins, ins, pairs + rows.starts[i]);
        matrix->multiply(pairs, rows, count, units, 1, b.out + first * outs);
      }
    };
    return Kernel{run, batch * (1 + ins / 2), static_cast<double>(node.size * ins)};
  }

  [[nodiscard]] WeightGradient weight_gradient(const Node& node) const override {
    const Shape& shape = node.inputs[1]->shape;
    const auto products = std::make_shared<kernels::OuterProducts>(shape[0], shape[1]);
    return [products, transposed = transposed_, vectors = node.size / node.shape.back()](
               const float* x, const float* cotangent, Index rows, float* gradient) {
      products->sum(transposed ? cotangent : x, transposed ? x : cotangent, rows * vectors, gradient);
    };
  }

  std::string write(const Node& node, onnx::Writer& writer) const override {
    const Value& weights = node.inputs[1];
    const std::string matrix = writer.name(transposed_ ? transpose(weights, {1, 0}) : weights);
    const std::string product = writer.node("MatMul", {writer.name(node.inputs[0]), matrix});
    return writer.node("Add", {product, writer.name(node.inputs[2])});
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

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/net/onnx/writer.h"
#include "geodesica/net/operator.h"
#include "geodesica/net/ops.h"
#include "geodesica/net/ops/axis_split.h"

namespace geodesica::net {
namespace {

class Resample final : public LinearOperator {
 public:
  Resample(Index axis, std::vector<Tap> taps) : axis_(axis), taps_(std::move(taps)) {}

  [[nodiscard]] Kernel compile(const Node& node) const override {
    const AxisSplit in(node.inputs[0]->shape, axis_, axis_ + 1);
    struct Stretch {
      Tap tap;
      Index count;
    };
    std::vector<Stretch> stretches;  // Taps merged where they are adjacent, and counted in floats.
    for (const Tap& tap : taps_) {
      const Tap scaled{tap.to * in.inner, tap.from * in.inner, tap.weight};
      Stretch* last = stretches.empty() ? nullptr : &stretches.back();
      if (last != nullptr && last->tap.to + last->count == scaled.to && last->tap.from + last->count == scaled.from &&
          last->tap.weight == scaled.weight) {
        last->count += in.inner;
      } else {
        stretches.push_back({scaled, in.inner});
      }
    }
    return {[in, stretches = std::move(stretches), out_size = node.shape[axis_] * in.inner](const Buffers& b) {
      for (Index i = 0; i < b.rows * in.outer; ++i) {
        const float* x = b.inputs[0] + i * in.extent * in.inner;
        float* out = b.out + i * out_size;
        std::fill_n(out, out_size, 0.0F);
        for (const auto& [tap, count] : stretches) {
          if (count >= 8) {
            kernels::add_scaled(tap.weight, x + tap.from, out + tap.to, count);
          } else {
            for (Index j = 0; j < count; ++j) out[tap.to + j] += tap.weight * x[tap.from + j];
          }
        }
      }
    }};
  }

  [[nodiscard]] Value vjp(const Value& self, size_t /*i*/, const Value& cotangent) const override {
    std::vector<Tap> reversed = taps_;
    for (Tap& tap : reversed) std::swap(tap.to, tap.from);
    return resample(cotangent, axis_, self->inputs[0]->shape[axis_], std::move(reversed));
  }

  /// As a Gather of the sources and a weight for each entry, which serves where no entry has two sources.
  std::string write(const Node& node, onnx::Writer& writer) const override {
    Shape sources(node.shape[axis_], 0);
    std::vector<float> weights(sources.size(), 0);
    for (const Tap& tap : taps_) {
      if (std::exchange(weights[tap.to], tap.weight) != 0) return Operator::write(node, writer);
      sources[tap.to] = tap.from;
    }
    std::string taken = writer.node("Gather", {writer.name(node.inputs[0]), writer.integers(sources)},
                                    {onnx::attribute("axis", axis_ + 1)});
    if (std::ranges::count(weights, 1.0F) == std::ssize(weights)) return taken;
    Shape shape(node.rank() - axis_, 1);
    shape[0] = std::ssize(weights);
    return writer.node("Mul", {taken, writer.reals(shape, weights)});
  }

 private:
  Index axis_;
  std::vector<Tap> taps_;
};

}  // namespace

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
  return make_node(std::make_shared<Resample>(axis, std::move(taps)), {x}, shape);
}

}  // namespace geodesica::net

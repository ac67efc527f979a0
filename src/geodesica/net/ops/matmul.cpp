#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/net/operator.h"
#include "geodesica/net/ops.h"

namespace geodesica::net {
namespace {

Value swap_last_axes(const Value& x) {
  Axes order = index_range(0, x->rank());
  std::swap(order[x->rank() - 1], order[x->rank() - 2]);
  return transpose(x, order);
}

/// A product whose right factor changes from row to row, as in attention, and so cannot be packed.
class MatMul final : public Operator {
 public:
  [[nodiscard]] Kernel compile(const Node& node) const override {
    const Index m = node.shape[node.rank() - 2];
    const Index n = node.shape.back();
    const Index k = node.inputs[0]->shape.back();
    const auto stride = [&](size_t i) { return node.inputs[i]->constant ? 0 : node.inputs[i]->size; };
    return {.run =
                [=, lines = node.size / n, left_stride = stride(0), right_stride = stride(1)](const Buffers& b) {
                  std::fill_n(b.out, b.rows * lines * n, 0.0F);
                  for (Index row = 0; row < b.rows; ++row) {
                    for (Index line = 0; line < lines; ++line) {
                      const float* left = b.inputs[0] + row * left_stride + line * k;
                      const float* right = b.inputs[1] + row * right_stride + line / m * k * n;
                      float* out = b.out + (row * lines + line) * n;
                      for (Index i = 0; i < k; ++i) kernels::add_scaled(left[i], right + i * n, out, n);
                    }
                  }
                },
            .multiply_adds = static_cast<double>(node.size * k)};
  }

  [[nodiscard]] Value jvp(const Value& self, size_t i, const Value& tangent) const override {
    return i == 0 ? matmul(tangent, self->inputs[1]) : matmul(self->inputs[0], tangent);
  }
  [[nodiscard]] Value vjp(const Value& self, size_t i, const Value& cotangent) const override {
    const Value other = swap_last_axes(self->inputs[1 - i]);
    return i == 0 ? matmul(cotangent, other) : matmul(other, cotangent);
  }
};

}  // namespace

Value matmul(const Value& a, const Value& b) {
  if (a->rank() < 2 || b->rank() < 2 || a->shape.back() != b->shape[b->rank() - 2]) {
    throw InputError("cannot multiply {} by {}", to_string(a->shape), to_string(b->shape));
  }
  if (b->constant && b->rank() == 2) return dense(a, b);
  if (a->constant && a->rank() == 2) return swap_last_axes(dense(swap_last_axes(b), a, true));
  const Shape leading =
      broadcast_shapes(Shape(a->shape.begin(), a->shape.end() - 2), Shape(b->shape.begin(), b->shape.end() - 2));
  const auto stack = [&](Index rows, Index columns) {
    Shape shape = leading;
    shape.insert(shape.end(), {rows, columns});
    return shape;
  };
  const Index m = a->shape[a->rank() - 2];
  const Index k = a->shape.back();
  const Index n = b->shape.back();
  return make_node(std::make_shared<MatMul>(), {broadcast(a, stack(m, k)), broadcast(b, stack(k, n))}, stack(m, n));
}

}  // namespace geodesica::net

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/net/onnx/writer.h"
#include "geodesica/net/operator.h"
#include "geodesica/net/ops.h"

namespace geodesica::net {
namespace {

Shape reordered(const Shape& values, const Axes& order) {
  Shape result(order.size());
  std::ranges::transform(order, result.begin(), [&](Index axis) { return values[axis]; });
  return result;
}

class Transpose final : public LinearOperator {
 public:
  explicit Transpose(Axes order) : order_(std::move(order)) {}

  [[nodiscard]] Kernel compile(const Node& node) const override {
    // One table of offsets covers the trailing axes, and is reused at each position of the leading ones.
    const Shape strides = reordered(row_major_strides(node.inputs[0]->shape), order_);
    Index split = node.rank();
    for (Index covered = 1; split > 0 && covered < 1024;) covered *= node.shape[--split];
    const auto part = [&](Index first, Index end) {
      return strided_offsets(Shape(node.shape.begin() + first, node.shape.begin() + end),
                             Shape(strides.begin() + first, strides.begin() + end));
    };
    const std::vector<Index> trailing = part(split, node.rank());
    return {[starts = part(0, split), table = std::vector<std::int32_t>(trailing.begin(), trailing.end()),
             size = node.size](const Buffers& b) {
      float* out = b.out;
      for (Index row = 0; row < b.rows; ++row) {
        for (const Index start : starts) {
          kernels::gather(table, b.inputs[0] + row * size + start, out);
          out += table.size();
        }
      }
    }};
  }

  [[nodiscard]] Value vjp(const Value& /*self*/, size_t /*i*/, const Value& cotangent) const override {
    return transpose(cotangent, inverse_order(order_));
  }
  std::string write(const Node& node, onnx::Writer& writer) const override {
    Axes order{0};
    for (const Index axis : order_) order.push_back(axis + 1);
    return writer.node("Transpose", {writer.name(node.inputs[0])}, {onnx::attribute("perm", order)});
  }

  [[nodiscard]] const Axes& order() const { return order_; }

 private:
  Axes order_;
};

}  // namespace

Value transpose(const Value& x, const Axes& order) {
  if (!std::ranges::is_permutation(order, index_range(0, x->rank()))) {
    throw InputError("{} is not an order of the axes of {}", to_string(order), to_string(x->shape));
  }
  if (const Axes* first = transpose_order(x)) return transpose(x->inputs[0], reordered(*first, order));
  Axes moved = order;
  std::erase_if(moved, [&](Index axis) { return x->shape[axis] == 1; });
  if (std::ranges::is_sorted(moved)) return reshape(x, reordered(x->shape, order));
  return make_node(std::make_shared<Transpose>(order), {x}, reordered(x->shape, order));
}

const Axes* transpose_order(const Value& value) {
  const auto* op = operator_as<Transpose>(value);
  return op != nullptr ? &op->order() : nullptr;
}

Value beneath_views(Value x) {
  while (transpose_order(x) != nullptr || (x->op && x->op->access() == Access::view)) x = x->inputs[0];
  return x;
}

Axes inverse_order(const Axes& order) {
  Axes inverse(order.size());
  for (Index i = 0; i < std::ssize(order); ++i) inverse[order[i]] = i;
  return inverse;
}

}  // namespace geodesica::net

#include <algorithm>
#include <cmath>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/net/onnx/writer.h"
#include "geodesica/net/operator.h"
#include "geodesica/net/ops.h"
#include "geodesica/net/ops/axis_split.h"

namespace geodesica::net {
namespace {

/// Folds the middle axis of (rows·outer, extent, inner).
void fold(Arithmetic arithmetic, const AxisSplit& split, const Buffers& b) {
  const float* x = b.inputs[0];
  for (float* out = b.out; out != b.out + b.rows * split.outer * split.inner; out += split.inner) {
    std::copy_n(x, split.inner, out);
    for (Index i = 1; i < split.extent; ++i) {
      if (split.inner == 1 && arithmetic == Arithmetic::maximum) {
        *out = x[i] > *out || std::isnan(x[i]) ? x[i] : *out;
      } else {
        kernels::combine(arithmetic, {out}, {x + i * split.inner}, out, split.inner);
      }
    }
    x += split.extent * split.inner;
  }
}

/// An operator on the adjacent axes first, …, end − 1.
template <class Base>
class OverAxes : public Base {
 public:
  OverAxes(Index first, Index end) : first_(first), end_(end) {}

 protected:
  [[nodiscard]] AxisSplit split(const Shape& shape) const { return {shape, first_, end_}; }
  [[nodiscard]] Axes axes() const { return index_range(first_, end_); }
  /// The same behind a batch axis.
  [[nodiscard]] Axes batch_axes() const { return index_range(first_ + 1, end_ + 1); }

 private:
  Index first_;
  Index end_;
};

class Sum final : public OverAxes<LinearOperator> {
 public:
  using OverAxes::OverAxes;
  [[nodiscard]] Kernel compile(const Node& node) const override {
    const AxisSplit s = split(node.inputs[0]->shape);
    if (s.inner > 1) return {[s](const Buffers& b) { fold(Arithmetic::add, s, b); }};
    return {[s](const Buffers& b) { kernels::sum_rows(b.inputs[0], b.rows * s.outer, s.extent, b.out); }};
  }
  [[nodiscard]] Value vjp(const Value& self, size_t /*i*/, const Value& cotangent) const override {
    return broadcast(cotangent, self->inputs[0]->shape);
  }

  std::string write(const Node& node, onnx::Writer& writer) const override {
    const Axes batched = batch_axes();
    const std::string x = writer.name(node.inputs[0]);
    if (writer.opset() < 13) return writer.node("ReduceSum", {x}, {onnx::attribute("axes", batched)});
    return writer.node("ReduceSum", {x, writer.integers(batched)});
  }
};

class Broadcast final : public OverAxes<LinearOperator> {
 public:
  using OverAxes::OverAxes;
  [[nodiscard]] Kernel compile(const Node& node) const override {
    const AxisSplit s = split(node.shape);
    if (node.size <= 4096 && (s.inner == 1 ? s.extent : s.inner) < 16) {
      const std::vector<Index> offsets = strided_offsets({s.outer, s.extent, s.inner}, {s.inner, 0, 1});
      return {[s, table = std::vector<std::int32_t>(offsets.begin(), offsets.end())](const Buffers& b) {
        for (Index row = 0; row < b.rows; ++row) {
          kernels::gather(table, b.inputs[0] + row * s.outer * s.inner, b.out + row * std::ssize(table));
        }
      }};
    }
    return {[s](const Buffers& b) {
      float* out = b.out;
      for (const float* x = b.inputs[0]; x != b.inputs[0] + b.rows * s.outer * s.inner; x += s.inner) {
        if (s.inner == 1) {
          // max(x, x) is a vector fill.
          kernels::combine(Arithmetic::maximum, {x, true}, {x, true}, out, s.extent);
          out += s.extent;
        } else {
          for (Index i = 0; i < s.extent; ++i) out = std::copy_n(x, s.inner, out);
        }
      }
    }};
  }
  [[nodiscard]] Value vjp(const Value& /*self*/, size_t /*i*/, const Value& cotangent) const override {
    return sum(cotangent, axes());
  }

  std::string write(const Node& node, onnx::Writer& writer) const override {
    const std::string x = writer.name(node.inputs[0]);
    if (writer.opset() < 8) return writer.node("Add", {x, writer.name(filled(node.shape, 0))});
    return writer.node("Expand", {x, writer.integers(node.shape)});
  }
};

class Max final : public OverAxes<Operator> {
 public:
  using OverAxes::OverAxes;
  [[nodiscard]] Kernel compile(const Node& node) const override {
    return {[s = split(node.inputs[0]->shape)](const Buffers& b) { fold(Arithmetic::maximum, s, b); }};
  }
  [[nodiscard]] Value jvp(const Value& self, size_t /*i*/, const Value& tangent) const override {
    return sum(tangent * shares(self), axes());
  }
  [[nodiscard]] Value vjp(const Value& self, size_t /*i*/, const Value& cotangent) const override {
    return cotangent * shares(self);
  }

  std::string write(const Node& node, onnx::Writer& writer) const override {
    const std::string x = writer.name(node.inputs[0]);
    if (writer.opset() < 18) return writer.node("ReduceMax", {x}, {onnx::attribute("axes", batch_axes())});
    return writer.node("ReduceMax", {x, writer.integers(batch_axes())});
  }

 private:
  /// Ties share the derivative equally.
  [[nodiscard]] Value shares(const Value& self) const {
    const Value winners = combine(Arithmetic::equal, self->inputs[0], self);
    return winners / sum(winners, axes());
  }
};

/// Applies Op to each run of adjacent axes in which x's shape differs from `target`.
template <class Op>
Value change_extents(Value x, const Shape& target) {
  if (const Axes* order = transpose_order(x)) {
    Shape beneath(target.size());
    for (size_t i = 0; i < target.size(); ++i) beneath[(*order)[i]] = target[i];
    return transpose(change_extents<Op>(x->inputs[0], beneath), *order);
  }
  for (Index first = 0; first < x->rank(); ++first) {
    Shape shape = x->shape;
    Index end = first;
    for (; end < x->rank() && shape[end] != target[end]; ++end) shape[end] = target[end];
    if (end > first) x = make_node(std::make_shared<Op>(first, end), {x}, shape);
  }
  return x;
}

Shape reduced(Shape shape, const Axes& axes) {
  for (const Index axis : axes) shape.at(axis) = 1;
  return shape;
}

}  // namespace

Value sum(const Value& x, const Axes& axes) { return change_extents<Sum>(x, reduced(x->shape, axes)); }

Value max(const Value& x, const Axes& axes) { return change_extents<Max>(x, reduced(x->shape, axes)); }

Value broadcast(const Value& x, const Shape& shape) {
  if (broadcast_shapes(x->shape, shape) != shape) {
    throw InputError("cannot broadcast {} to {}", to_string(x->shape), to_string(shape));
  }
  return change_extents<Broadcast>(with_rank(x, std::ssize(shape)), shape);
}

}  // namespace geodesica::net

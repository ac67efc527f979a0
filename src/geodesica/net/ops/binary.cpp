#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/net/onnx/writer.h"
#include "geodesica/net/operator.h"
#include "geodesica/net/ops.h"

namespace geodesica::net {
namespace {

/// Each operand has the output's shape, or is a constant that broadcasts to it.
class Binary final : public Operator {
 public:
  explicit Binary(Arithmetic arithmetic) : arithmetic_(arithmetic) {}

  [[nodiscard]] Kernel compile(const Node& node) const override {
    const auto small = [&](const Value& x) { return x->constant && (x->size < node.size || !both_constant(node)); };
    if (!small(node.inputs[0]) && !small(node.inputs[1])) {
      return {[arithmetic = arithmetic_, size = node.size](const Buffers& b) {
        kernels::combine(arithmetic, {b.inputs[0]}, {b.inputs[1]}, b.out, b.rows * size);
      }};
    }
    const size_t fixed = small(node.inputs[0]) ? 0 : 1;
    std::vector<float> tile = repeating_values(node.inputs[fixed], node.shape);
    const Index period = std::ssize(tile);
    for (Index i = 0; period > 1 && (std::ssize(tile) < 512 || i % period != 0); ++i) tile.push_back(tile[i]);
    return {[arithmetic = arithmetic_, size = node.size, fixed, tile = std::move(tile)](const Buffers& b) {
      const Index total = b.rows * size;
      const Index step = tile.size() == 1 ? total : std::ssize(tile);
      for (Index i = 0; i < total; i += step) {
        const kernels::Operand tiled{tile.data(), tile.size() == 1};
        const kernels::Operand other{b.inputs[1 - fixed] + i};
        kernels::combine(arithmetic, fixed == 0 ? tiled : other, fixed == 0 ? other : tiled, b.out + i,
                         std::min(step, total - i));
      }
    }};
  }

  [[nodiscard]] Value jvp(const Value& self, size_t i, const Value& t) const override {
    const Value& a = self->inputs[0];
    const Value& b = self->inputs[1];
    switch (arithmetic_) {
      case Arithmetic::add: return t;
      case Arithmetic::subtract: return i == 0 ? t : -t;
      case Arithmetic::multiply: return t * self->inputs[1 - i];
      case Arithmetic::multiply_nonzero: return i == 0 ? combine(arithmetic_, t, b) : combine(arithmetic_, a, t);
      case Arithmetic::divide:
        return combine(Arithmetic::multiply_nonzero, t, i == 0 ? map(Function::reciprocal, b) : -(self / b));
      case Arithmetic::maximum: {
        const Value second = combine(Arithmetic::greater, b, a);
        return gate(t, i == 0 ? scalar(1) - second : second);
      }
      case Arithmetic::gate: return i == 0 ? gate(t, b) : nullptr;
      case Arithmetic::sigmoid_adjoint: return i == 0 ? combine(arithmetic_, t, b) : t * a * (scalar(1) - b - b);
      case Arithmetic::greater:
      case Arithmetic::equal: break;
    }
    return nullptr;
  }

  [[nodiscard]] Value vjp(const Value& self, size_t i, const Value& cotangent) const override {
    return jvp(self, i, cotangent);
  }
  std::string write(const Node& node, onnx::Writer& writer) const override {
    const std::string a = writer.name(node.inputs[0]);
    const std::string b = writer.name(node.inputs[1]);
    const auto number = [&](double value) { return writer.name(scalar(value)); };
    switch (arithmetic_) {
      case Arithmetic::add: return writer.node("Add", {a, b});
      case Arithmetic::subtract: return writer.node("Sub", {a, b});
      case Arithmetic::divide: return writer.node("Div", {a, b});
      case Arithmetic::maximum: return writer.node("Max", {a, b});
      case Arithmetic::greater: return writer.cast(writer.node("Greater", {a, b}), onnx::Type::float32);
      case Arithmetic::equal: return writer.cast(writer.node("Equal", {a, b}), onnx::Type::float32);
      case Arithmetic::gate: return writer.node("Where", {writer.node("Greater", {b, number(0)}), a, number(0)});
      case Arithmetic::sigmoid_adjoint:
        return writer.node("Mul", {writer.node("Mul", {a, b}), writer.node("Sub", {number(1), b})});
      case Arithmetic::multiply:
      case Arithmetic::multiply_nonzero: break;
    }
    return writer.node("Mul", {a, b});
  }

  [[nodiscard]] Access access() const override { return Access::elementwise; }
  [[nodiscard]] Arithmetic arithmetic() const { return arithmetic_; }

 private:
  static bool both_constant(const Node& node) { return node.inputs[0]->constant && node.inputs[1]->constant; }

  Arithmetic arithmetic_;
};

Value make_binary(Arithmetic arithmetic, const Value& a, const Value& b) {
  const Shape shape = broadcast_shapes(a->shape, b->shape);
  return make_node(std::make_shared<Binary>(arithmetic),
                   {a->constant && !b->constant ? a : broadcast(a, shape), b->constant ? b : broadcast(b, shape)},
                   shape);
}

bool is_scalar(const Value& x, float value) { return x->constant && x->size == 1 && x->constant->front() == value; }

}  // namespace

Value combine(Arithmetic arithmetic, const Value& a, const Value& b) {
  const Shape shape = broadcast_shapes(a->shape, b->shape);
  if (arithmetic == Arithmetic::multiply ? is_scalar(b, 1) : arithmetic == Arithmetic::add && is_scalar(b, 0)) {
    return broadcast(a, shape);
  }
  for (const Value& operand : {a, b}) {
    if (const Axes* order = transpose_order(operand); order != nullptr && operand->shape == shape) {
      const auto beneath = [&](const Value& x) {
        return transpose(with_rank(x, operand->rank()), inverse_order(*order));
      };
      return transpose(make_binary(arithmetic, beneath(a), beneath(b)), *order);
    }
  }
  return make_binary(arithmetic, a, b);
}

std::optional<Arithmetic> arithmetic_of(const Value& value) {
  const auto* binary = operator_as<Binary>(value);
  return binary != nullptr ? std::optional(binary->arithmetic()) : std::nullopt;
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  Shape shape = a.size() > b.size() ? a : b;
  const Shape& shorter = a.size() > b.size() ? b : a;
  auto extent = shape.end() - std::ssize(shorter);
  for (const Index other : shorter) {
    if (*extent == 1) *extent = other;
    if (other != 1 && other != *extent)
      throw InputError("shapes {} and {} do not broadcast", to_string(a), to_string(b));
    ++extent;
  }
  return shape;
}

std::vector<float> repeating_values(const Value& constant, const Shape& shape) {
  const auto first = std::ranges::find_if(constant->shape, [](Index extent) { return extent != 1; });
  const Shape core(first, constant->shape.end());
  return *broadcast(reshape(constant, core), Shape(shape.end() - std::ssize(core), shape.end()))->constant;
}

}  // namespace geodesica::net

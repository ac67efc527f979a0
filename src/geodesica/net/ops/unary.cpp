#include <numbers>

#include "geodesica/net/onnx/writer.h"
#include "geodesica/net/operator.h"
#include "geodesica/net/ops.h"

namespace geodesica::net {
namespace {

class Unary final : public Operator {
 public:
  explicit Unary(kernels::Activation activation) : activation_(activation) {}

  [[nodiscard]] Kernel compile(const Node& node) const override {
    return {[activation = activation_, size = node.size](const Buffers& b) {
      kernels::map(activation, b.inputs[0], b.out, b.rows * size);
    }};
  }

  /// Written in terms of the output y where possible, so that y can overwrite x.
  [[nodiscard]] Value jvp(const Value& y, size_t /*i*/, const Value& t) const override {
    const Value& x = y->inputs[0];
    const Value one = scalar(1);
    const float slope = activation_.slope;
    using enum Function;
    switch (activation_.function) {
      case relu: return gate(t, y);
      case leaky_relu: return t * scalar(slope) + gate(t, slope >= 0 ? y : x) * scalar(1 - slope);
      case sigmoid: return combine(Arithmetic::sigmoid_adjoint, t, y);
      case tanh: return t * (one - y * y);
      case softplus: return t * map(sigmoid, x);
      case erf: return t * map(exp, -(x * x)) * scalar(2 * std::numbers::inv_sqrtpi);
      case exp: return times(t, y);
      case expm1: return times(t, y + one);
      case log: return times(t, map(reciprocal, x));
      case sqrt: return times(t, scalar(0.5) / y);
      case reciprocal: return times(t, -(y * y));
      case reciprocal_sqrt: return times(t, y * y * y * scalar(-0.5));
      case abs: return gate(t, x) - gate(t, -x);
      case sin: return t * map(cos, x);
      case cos: return -(t * map(sin, x));
      case atan: return t / (one + x * x);
      case identity:
      case floor:
      case round: break;
    }
    return nullptr;
  }

  [[nodiscard]] Value vjp(const Value& self, size_t i, const Value& cotangent) const override {
    return jvp(self, i, cotangent);
  }
  std::string write(const Node& node, onnx::Writer& writer) const override {
    constexpr std::array names{"Identity", "Relu",  "LeakyRelu", "Sigmoid", "Tanh",       "Softplus", "Erf",
                               "Exp",      "Exp",   "Log",       "Sqrt",    "Reciprocal", "Sqrt",     "Abs",
                               "Floor",    "Round", "Sin",       "Cos",     "Atan"};
    const Function f = activation_.function;
    std::vector<onnx::Attribute> attributes;
    if (f == Function::leaky_relu) attributes = {{"alpha", onnx::Attribute::Kind::real, {activation_.slope}}};
    const std::string y = writer.node(names.at(static_cast<size_t>(f)), {writer.name(node.inputs[0])}, attributes);
    if (f == Function::expm1) return writer.node("Sub", {y, writer.name(scalar(1))});
    return f == Function::reciprocal_sqrt ? writer.node("Reciprocal", {y}) : y;
  }

  [[nodiscard]] Access access() const override { return Access::elementwise; }
  [[nodiscard]] Function function() const { return activation_.function; }

 private:
  /// For slopes that can be infinite in a branch that `where` discards, or at the tip of a norm.
  static Value times(const Value& t, const Value& slope) { return combine(Arithmetic::multiply_nonzero, t, slope); }

  kernels::Activation activation_;
};

}  // namespace

Value map(Function function, const Value& x, float slope) {
  if (const Axes* order = transpose_order(x)) return transpose(map(function, x->inputs[0], slope), *order);
  if (function_of(x) == Function::sqrt && function == Function::reciprocal) {
    return map(Function::reciprocal_sqrt, x->inputs[0]);
  }
  return make_node(std::make_shared<Unary>(kernels::Activation{function, slope}), {x}, x->shape);
}

std::optional<Function> function_of(const Value& value) {
  const auto* unary = operator_as<Unary>(value);
  return unary != nullptr ? std::optional(unary->function()) : std::nullopt;
}

Value detach(const Value& x) { return map(Function::identity, x); }

}  // namespace geodesica::net

#pragma once

#include <cstdint>
#include <optional>

#include "geodesica/net/graph.h"

namespace geodesica::onnx {
class Writer;
}  // namespace geodesica::onnx

namespace geodesica::net {

/// Buffers for `rows` rows, each packed row after row. A constant input has one row, which serves for all.
struct Buffers {
  std::span<const float* const> inputs;
  float* out;
  float* scratch;
  Index rows;
};

/// An operator made ready for given shapes and weights. It may run on several threads at once, and never allocates.
struct Kernel {
  std::function<void(const Buffers&)> run;
  Index scratch_size = 0;
  double multiply_adds = 0;      ///< In matrix products, for one row.
  std::function<void()> repack;  ///< Set by a layer: takes in the present values of its parameters.
};

/// What the executor may assume about an operator's use of memory.
enum class Access : std::uint8_t {
  general,
  view,         ///< The output is the input's memory.
  elementwise,  ///< The output may overwrite an input.
  batched,      ///< Reads large weights, so it should get all rows in one call.
};

/// The set of operators is closed under differentiation: each rule returns an expression of operators.
class Operator {
 public:
  virtual ~Operator() = default;

  [[nodiscard]] virtual Kernel compile(const Node& node) const = 0;
  /// A faster kernel that is good to about three digits, if there is one.
  [[nodiscard]] virtual std::optional<Kernel> compile_draft(const Node& /*node*/) const { return std::nullopt; }

  /// The share of `self`'s tangent that comes from the tangent of input `i`.
  [[nodiscard]] virtual Value jvp(const Value& self, size_t i, const Value& tangent) const = 0;

  /// The cotangent of input `i`, given that of `self`.
  [[nodiscard]] virtual Value vjp(const Value& self, size_t i, const Value& cotangent) const = 0;

  [[nodiscard]] virtual Access access() const { return Access::general; }
  /// Adds the ONNX nodes that compute `node` for a batch, and gives the name of the result.
  virtual std::string write(const Node& node, onnx::Writer& writer) const;
};

/// An operator that is linear in its only input, and so is its own JVP.
class LinearOperator : public Operator {
 public:
  [[nodiscard]] Value jvp(const Value& self, size_t /*i*/, const Value& tangent) const final {
    return make_node(self->op, {tangent}, self->shape);
  }
};

/// Writes the gradient in a layer's weights, summed over `rows` rows of its input and of its output's cotangent.
using WeightGradient = std::function<void(const float* x, const float* cotangent, Index rows, float* gradient)>;

/// An operator with inputs (x, weights, bias) whose output has its channels last.
class Layer : public Operator {
 public:
  [[nodiscard]] Value jvp(const Value& self, size_t /*i*/, const Value& tangent) const final {
    return make_node(self->op, {tangent, self->inputs[1], filled(self->inputs[2]->shape, 0)}, self->shape);
  }

  [[nodiscard]] virtual WeightGradient weight_gradient(const Node& node) const = 0;
  /// The weights that make each output channel `scale` times as large.
  [[nodiscard]] virtual Value scaled_weights(const Value& weights, const Value& scale) const = 0;
};

/// The value's operator if it is a T, else null.
template <class T>
[[nodiscard]] const T* operator_as(const Value& value) {
  return dynamic_cast<const T*>(value->op.get());
}

}  // namespace geodesica::net

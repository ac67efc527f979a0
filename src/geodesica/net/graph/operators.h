#pragma once

// The operators of a graph, as plain data: a back end decides how each is computed.
//
// The set is closed under differentiation. `jvp(self, i, tangent)` is the share of the tangent of `self` that comes
// from that of its input i, and `vjp(self, i, cotangent)` is the cotangent of input i; null stands for zero. An
// operator without a `jvp` is linear in its only input, and so is its own. One without a `vjp` has a diagonal Jacobian.

#include <variant>

#include "geodesica/net/graph/forest.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica::net {
namespace op {

struct Unary {
  kernels::Activation activation;
  [[nodiscard]] Value jvp(const Value& self, size_t i, const Value& tangent) const;
};

/// Each operand has the output's shape, or is a constant that broadcasts to it.
struct Binary {
  Arithmetic arithmetic;
  [[nodiscard]] Value jvp(const Value& self, size_t i, const Value& tangent) const;
};

/// A view: the output is the input's memory.
struct Reshape {
  [[nodiscard]] static Value vjp(const Value& self, size_t i, const Value& cotangent);
};

struct Transpose {
  Axes order;
  [[nodiscard]] Value vjp(const Value& self, size_t i, const Value& cotangent) const;
};

/// This and the next two work on the adjacent axes first, …, end − 1.
struct Sum {
  Index first;
  Index end;
  [[nodiscard]] static Value vjp(const Value& self, size_t i, const Value& cotangent);
};

struct Broadcast {
  Index first;
  Index end;
  [[nodiscard]] Value vjp(const Value& self, size_t i, const Value& cotangent) const;
};

struct Max {
  Index first;
  Index end;
  [[nodiscard]] Value jvp(const Value& self, size_t i, const Value& tangent) const;
  [[nodiscard]] Value vjp(const Value& self, size_t i, const Value& cotangent) const;
};

struct Resample {
  Index axis;
  std::vector<Tap> taps;
  [[nodiscard]] Value vjp(const Value& self, size_t i, const Value& cotangent) const;
};

/// The inputs are x and the indices, as for `pick`. If it `spreads`, it is the adjoint of that.
struct Pick {
  bool spreads;
  [[nodiscard]] static Value jvp(const Value& self, size_t i, const Value& tangent);
  [[nodiscard]] Value vjp(const Value& self, size_t i, const Value& cotangent) const;
};

struct Trees {
  std::shared_ptr<const Forest> forest;
  [[nodiscard]] static Value jvp(const Value& /*self*/, size_t /*i*/, const Value& /*tangent*/) { return nullptr; }
  [[nodiscard]] static Value vjp(const Value& /*self*/, size_t /*i*/, const Value& /*cotangent*/) { return nullptr; }
};

/// This and `Convolve` are the layers. Their inputs are x, fixed weights and a fixed bias, and their channels are last.
struct Dense {
  bool transposed;
  [[nodiscard]] static Value jvp(const Value& self, size_t i, const Value& tangent);
  [[nodiscard]] Value vjp(const Value& self, size_t i, const Value& cotangent) const;
};

struct Convolve {
  kernels::Window window;
  bool transposed;
  [[nodiscard]] static Value jvp(const Value& self, size_t i, const Value& tangent) {
    return Dense::jvp(self, i, tangent);
  }
  [[nodiscard]] Value vjp(const Value& self, size_t i, const Value& cotangent) const;
};

/// Of two stacks with the same leading axes. The right factor's matrices are stored `transposed`, or not.
struct MatMul {
  bool transposed;
  [[nodiscard]] static Value jvp(const Value& self, size_t i, const Value& tangent);
  [[nodiscard]] Value vjp(const Value& self, size_t i, const Value& cotangent) const;
};

}  // namespace op

struct Operator : std::variant<op::Unary, op::Binary, op::Reshape, op::Transpose, op::Sum, op::Broadcast, op::Max,
                               op::Resample, op::Pick, op::Trees, op::Dense, op::Convolve, op::MatMul> {
  using variant::variant;
};

[[nodiscard]] inline Value make_node(Operator op, Values inputs, Shape shape) {
  return make_node(std::make_shared<const Operator>(std::move(op)), std::move(inputs), std::move(shape));
}

/// The value's operator if it is a T, else null.
template <class T>
[[nodiscard]] const T* operator_as(const Value& value) {
  return value->op ? std::get_if<T>(value->op.get()) : nullptr;
}

template <class... T>
[[nodiscard]] bool is(const Value& value) {
  return ((operator_as<T>(value) != nullptr) || ...);
}

[[nodiscard]] inline bool is_layer(const Value& value) { return is<op::Dense, op::Convolve>(value); }

/// The value whose memory this one is.
[[nodiscard]] inline const Value& viewed(const Value& value) {
  return is<op::Reshape>(value) ? viewed(value->inputs[0]) : value;
}

/// The values of an operator whose inputs are all constants. The CPU back end computes them.
[[nodiscard]] std::vector<float> fold_constants(const Value& value);

}  // namespace geodesica::net

#pragma once

// The vocabulary for building graphs. Axes count from 0. A shape that does not fit throws InputError.

#include <optional>

#include "geodesica/kernels/elementwise.h"
#include "geodesica/kernels/window.h"
#include "geodesica/net/graph/graph.h"

namespace geodesica::net {

using kernels::Arithmetic;
using kernels::Function;

// unary.cpp
[[nodiscard]] Value map(Function function, const Value& x, float slope = 0);
[[nodiscard]] std::optional<Function> function_of(const Value& value);
/// x, with a derivative of zero.
[[nodiscard]] Value detach(const Value& x);

// binary.cpp; operands broadcast as in NumPy.
[[nodiscard]] Value combine(Arithmetic arithmetic, const Value& a, const Value& b);
[[nodiscard]] inline Value operator+(const Value& a, const Value& b) { return combine(Arithmetic::add, a, b); }
[[nodiscard]] inline Value operator-(const Value& a, const Value& b) { return combine(Arithmetic::subtract, a, b); }
[[nodiscard]] inline Value operator*(const Value& a, const Value& b) { return combine(Arithmetic::multiply, a, b); }
[[nodiscard]] inline Value operator/(const Value& a, const Value& b) { return combine(Arithmetic::divide, a, b); }
[[nodiscard]] inline Value operator-(const Value& x) { return x * scalar(-1); }
/// x where condition > 0, else 0, even if x is NaN there.
[[nodiscard]] inline Value gate(const Value& x, const Value& condition) {
  return combine(Arithmetic::gate, x, condition);
}
[[nodiscard]] inline Value maximum(const Value& a, const Value& b) { return combine(Arithmetic::maximum, a, b); }
[[nodiscard]] inline Value minimum(const Value& a, const Value& b) { return combine(Arithmetic::minimum, a, b); }
/// These give 1 or 0.
[[nodiscard]] inline Value greater(const Value& a, const Value& b) { return combine(Arithmetic::greater, a, b); }
[[nodiscard]] inline Value equal(const Value& a, const Value& b) { return combine(Arithmetic::equal, a, b); }
/// Adds to a sum, which starts as null.
inline void accumulate(Value& sum, const Value& x) { sum = sum ? sum + x : x; }
[[nodiscard]] std::optional<Arithmetic> arithmetic_of(const Value& value);
[[nodiscard]] Shape broadcast_shapes(const Shape& a, const Shape& b);
/// A run of values whose repetition is the constant broadcast to `shape`.
[[nodiscard]] std::vector<float> repeating_values(const Value& constant, const Shape& shape);

// reshape.cpp
[[nodiscard]] Value reshape(const Value& x, const Shape& shape);
[[nodiscard]] inline Value flatten(const Value& x) { return reshape(x, {x->size}); }
/// With leading axes of extent 1 added.
[[nodiscard]] Value with_rank(const Value& x, Index rank);

// transpose.cpp. Other operators move beneath a transpose, so that the pairs around convolutions cancel.
using Axes = std::vector<Index>;
/// Axis i of the result is axis `order[i]` of x.
[[nodiscard]] Value transpose(const Value& x, const Axes& order);
[[nodiscard]] Value move_axis(const Value& x, Index from, Index to);
[[nodiscard]] inline Value swap_last_axes(const Value& x) { return move_axis(x, x->rank() - 1, x->rank() - 2); }
/// Entry i is `values[order[i]]`.
[[nodiscard]] Shape reordered(const Shape& values, const Axes& order);
/// The order of the transpose that made `value`, or null.
[[nodiscard]] const Axes* transpose_order(const Value& value);
[[nodiscard]] inline Value beneath_transpose(const Value& x) {
  return transpose_order(x) != nullptr ? x->inputs[0] : x;
}
/// The same numbers before any reshapes and transposes, for where their order does not matter.
[[nodiscard]] Value beneath_views(Value x);
[[nodiscard]] Axes inverse_order(const Axes& order);

// reduce.cpp; reduced axes stay, with extent 1.
[[nodiscard]] Shape reduced(Shape shape, const Axes& axes);
[[nodiscard]] Value sum(const Value& x, const Axes& axes);
[[nodiscard]] Value max(const Value& x, const Axes& axes);
[[nodiscard]] Value broadcast(const Value& x, const Shape& shape);

// resample.cpp
struct Tap {
  Index to;
  Index from;
  float weight = 1;
};
/// A sparse linear map along one axis, which gets `extent` entries: out[to] = Σ weight·x[from].
/// Slicing, padding, gathering, resizing and average pooling are all of this form.
[[nodiscard]] Value resample(const Value& x, Index axis, Index extent, std::vector<Tap> taps);

// pick.cpp
/// out[o, i, :] = x[o, indices[o, i], :], or 0 where x has no such entry. Unlike taps, the indices may vary.
[[nodiscard]] Value pick(const Value& x, const Value& indices);

// dense.cpp
/// x·W + bias on the last axis of x. W is a constant or a parameter, (in, out) or, if `transposed`, (out, in).
[[nodiscard]] Value dense(const Value& x, const Value& weights, bool transposed = false, const Value& bias = nullptr);

// matmul.cpp
/// (…, m, k) times (…, k, n), with the leading axes broadcast.
[[nodiscard]] Value matmul(const Value& a, const Value& b);

// convolution.cpp
/// x is (images, pixels…, channels); the weights and the bias are fixed, laid out as kernels::Convolution says.
[[nodiscard]] Value convolve(const Value& x, const kernels::Window& window, bool transposed, const Value& weights,
                             const Value& bias = nullptr);

// varying_convolution.cpp
/// The same for weights that depend on the graph's input.
[[nodiscard]] Value convolve_varying(const Value& x, const kernels::Window& window, bool transposed,
                                     const Value& weights);

// composite.cpp: expressions of the operators above.
[[nodiscard]] Value mean(const Value& x, const Axes& axes);
/// `condition` holds 0 or 1.
[[nodiscard]] Value where(const Value& condition, const Value& a, const Value& b);
[[nodiscard]] Value power(const Value& x, const Value& exponent);
[[nodiscard]] Value softmax(const Value& x, const Axes& axes);
[[nodiscard]] Value log_sum_exp(const Value& x, const Axes& axes);
/// log Γ(x), for x > 0.
[[nodiscard]] Value log_gamma(const Value& x);
/// (x − mean) / √(variance + epsilon)
[[nodiscard]] Value standardize(const Value& x, const Axes& axes, float epsilon);
[[nodiscard]] Value take(const Value& x, Index axis, const std::vector<Index>& indices);
[[nodiscard]] Value slice(const Value& x, Index axis, Index first, Index count, Index step = 1);
[[nodiscard]] Value concatenate(const Values& parts, Index axis);
/// 0, 1, … along one of `rank` axes.
[[nodiscard]] Value counting(Index extent, Index axis, Index rank);
/// The sum of all values, with the shape (1).
[[nodiscard]] inline Value total(const Value& x) { return sum(flatten(x), {0}); }
[[nodiscard]] inline Value squared_norm(const Value& x) { return total(x * x); }
/// About x near 0, and never past ±bound.
[[nodiscard]] inline Value soft_clamp(const Value& x, double bound) {
  return map(Function::tanh, x * scalar(1 / bound)) * scalar(bound);
}

}  // namespace geodesica::net

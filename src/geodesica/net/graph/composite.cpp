#include <cmath>
#include <numeric>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/net/graph/budget.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica::net {

Value mean(const Value& x, const Axes& axes) {
  const Value sums = sum(x, axes);
  return sums * scalar(static_cast<double>(sums->size) / static_cast<double>(x->size));
}

Value where(const Value& condition, const Value& a, const Value& b) {
  return gate(a, condition) + gate(b, scalar(1) - condition);
}

Value power(const Value& x, const Value& exponent) {
  if (exponent->constant && exponent->size == 1) {
    const float p = exponent->constant->front();
    Value base = with_rank(x, exponent->rank());
    if (p == 0) return filled(base->shape, 1);
    if (p == 0.5F) return map(Function::sqrt, base);
    if (p < 0) return map(Function::reciprocal, power(base, scalar(-p)));
    if (p == 1) return base;
    if (p == std::floor(p) && std::isfinite(p)) {
      const Value half = power(base, scalar(std::floor(p / 2)));
      return std::fmod(p, 2) == 0 ? half * half : half * half * base;
    }
  }
  if (x->constant && exponent->constant) {
    const Shape shape = broadcast_shapes(x->shape, exponent->shape);
    Budget::spend(row_size(shape), 8);
    std::vector<float> values = *broadcast(x, shape)->constant;
    const Value exponents = broadcast(exponent, shape);
    for (size_t i = 0; i < values.size(); ++i) values[i] = std::pow(values[i], (*exponents->constant)[i]);
    return constant(shape, std::move(values));
  }
  // A negative base needs a whole exponent, whose parity gives the sign. The root of a negative number is NaN.
  const Value half = exponent * scalar(0.5);
  const Value sign = detach(scalar(1) - scalar(4) * (half - map(Function::floor, half)) +
                            map(Function::sqrt, map(Function::floor, exponent) - exponent));
  const Value logarithm = combine(Arithmetic::multiply_nonzero, exponent, map(Function::log, map(Function::abs, x)));
  return map(Function::exp, logarithm) * where(greater(scalar(0), x), sign, scalar(1));
}

Value softmax(const Value& x, const Axes& axes) {
  const Value odds = map(Function::exp, x - detach(max(x, axes)));
  return odds * map(Function::reciprocal, sum(odds, axes));
}

Value log_sum_exp(const Value& x, const Axes& axes) {
  // An infinite shift would leave ∞ − ∞.
  const Value largest = scalar(std::numeric_limits<float>::max());
  const Value top = detach(minimum(maximum(max(x, axes), -largest), largest));
  return map(Function::log, sum(map(Function::exp, x - top), axes)) + top;
}

Value log_gamma(const Value& x) {
  // Stirling's series at x + 3, where it is right to 3e-6.
  const Value y = x + scalar(3);
  const Value r = map(Function::reciprocal, y);
  const Value series = r * (scalar(1.0 / 12) - r * r * scalar(1.0 / 360)) + scalar(0.9189385332046727);
  return (y - scalar(0.5)) * map(Function::log, y) - y + series -
         map(Function::log, x * (x + scalar(1)) * (x + scalar(2)));
}

Value standardize(const Value& x, const Axes& axes, float epsilon) {
  const Value centered = x - mean(x, axes);
  return centered * map(Function::reciprocal_sqrt, mean(centered * centered, axes) + scalar(epsilon));
}

Value take(const Value& x, Index axis, const std::vector<Index>& indices) {
  std::vector<Tap> taps(indices.size());
  for (Index i = 0; i < std::ssize(indices); ++i) taps[i] = {i, indices[i]};
  return resample(x, axis, std::ssize(indices), std::move(taps));
}

Value slice(const Value& x, Index axis, Index first, Index count, Index step) {
  Budget::spend(count, Budget::index_cost);
  std::vector<Index> indices = strided_offsets({count}, {step});
  for (Index& index : indices) index += first;
  return take(x, axis, indices);
}

Value concatenate(const Values& parts, Index axis) {
  Index extent = 0;
  for (const Value& part : parts) {
    Shape expected = parts[0]->shape;
    if (std::min(part->rank(), parts[0]->rank()) > axis) expected[axis] = part->shape[axis];
    if (part->shape != expected || part->rank() <= axis) {
      throw InputError("cannot join {} and {} on axis {}", to_string(parts[0]->shape), to_string(part->shape), axis);
    }
    extent += part->shape[axis];
  }
  // Each part takes a pass over the whole, so many are joined by halves.
  if (parts.size() > 4) {
    const auto middle = parts.begin() + std::ssize(parts) / 2;
    return concatenate({concatenate({parts.begin(), middle}, axis), concatenate({middle, parts.end()}, axis)}, axis);
  }
  Budget::spend(extent, Budget::index_cost);
  Value joined;
  Index first = 0;
  for (const Value& part : parts) {
    std::vector<Tap> taps(part->shape[axis]);
    for (Index i = 0; i < std::ssize(taps); ++i) taps[i] = {first++, i};
    accumulate(joined, resample(part, axis, extent, std::move(taps)));
  }
  return joined;
}

Value counting(Index extent, Index axis, Index rank) {
  Budget::spend(extent);
  std::vector<float> values(row_size({extent}));
  std::iota(values.begin(), values.end(), 0.0F);
  Shape shape(rank, 1);
  shape[axis] = extent;
  return constant(shape, std::move(values));
}

}  // namespace geodesica::net

#include "geodesica/flows/chain.h"

#include "geodesica/core/error.h"
#include "geodesica/net/train/layers.h"

namespace geodesica::flows {

using namespace net;

// The determinant starts as a multiple of x, so that it has a row for each row even if no map adds to it.
Chain::Chain(const Value& x, Value given, Random stream)
    : value(x), log_det(slice(flatten(x), 0, 0, 1) * scalar(0)), context(std::move(given)), random(stream) {}

void Chain::add(const Value& y, const Value& gain, std::function<Value(const Value&)> inverse) {
  value = y;
  if (gain) log_det = log_det + total(gain);
  inverses.push_back(
      {y->shape, [undo = std::move(inverse)](const Value& image, const Value& /*guess*/) { return undo(image); }});
}

void Chain::reshape(const Shape& shape) {
  add(net::reshape(value, shape), nullptr, [old = value->shape](const Value& y) { return net::reshape(y, old); });
}

void Chain::rescale(const RowVector& scales, const RowVector& shifts) {
  const Value factor = as_constant(scales, value->shape);
  const Value origin = as_constant(-shifts.cwiseQuotient(scales), value->shape);
  add((value - origin) * factor, scalar(scales.array().log().sum()),
      [=](const Value& y) { return y / factor + origin; });
}

void Chain::mix(const Matrix& matrix, const Matrix& inverse, double log_determinant) {
  add(dense(value, as_constant(matrix)), scalar(log_determinant),
      [back = as_constant(inverse)](const Value& y) { return dense(y, back); });
}

Value Chain::invert(const Value& z) const {
  Value x = z;
  for (auto inverse = inverses.rbegin(); inverse != inverses.rend(); ++inverse) x = inverse->map(x, nullptr);
  return x;
}

void Chain::constrain() const {
  for (const std::function<void()>& constraint : constraints) constraint();
}

void require_size(Index blocks, Index hidden) {
  if (blocks < 0 || blocks > 32) throw InputError("{} blocks; choose from 1 to 32", blocks);
  if (hidden < 0 || hidden > 2048) throw InputError("the hidden width is {}; choose from 1 to 2048", hidden);
}

Value conditioner(const Value& x, const Value& context, Index hidden, Index outputs, Random& random) {
  const bool image = x && x->rank() == 4;
  const auto wide_layer = [&](const Value& from, Index width, double gain) {
    return image ? convolution_layer(from, {3, 3}, {1, 1}, width, random, gain)
                 : linear_layer(from, width, random, gain);
  };
  if (!x && !context) return free_values(outputs, 8);
  Value h = x ? wide_layer(x, hidden, 1.4) : nullptr;
  if (context) accumulate(h, linear_layer(context, hidden, random));
  return wide_layer(silu(linear_layer(silu(h), hidden, random, 1.4)), outputs, 0);
}

void add_normalization(Chain& chain) {
  const Index size = chain.value->size;
  const auto values = [&] {
    return reshape(chain.context ? linear_layer(chain.context, size, chain.random, 0) : free_values(size, 4),
                   chain.value->shape);
  };
  const Value shift = values();
  const Value log_scale = soft_clamp(values(), 5);
  const Value scale = map(Function::exp, log_scale);
  chain.add((chain.value + shift) * scale, log_scale, [=](const Value& y) { return y / scale - shift; });
}

}  // namespace geodesica::flows

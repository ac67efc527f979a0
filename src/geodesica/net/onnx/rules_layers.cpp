// Matrix products, normalizations and reductions.

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/net/graph/budget.h"
#include "geodesica/net/graph/contract.h"
#include "geodesica/net/graph/operators.h"
#include "geodesica/net/onnx/site.h"

namespace geodesica::onnx {
namespace {

using namespace net;
using enum Function;

Value gemm(const Site& s) {
  const Value a = s.integer("transA", 0) != 0 ? transpose(s.x(), {1, 0}) : s.x();
  const bool transposed = s.integer("transB", 0) != 0;
  const Value& b = s.x(1);
  const Value product = b->constant ? dense(a, b, transposed) : matmul(a, transposed ? transpose(b, {1, 0}) : b);
  const Value scaled = product * scalar(s.real("alpha", 1));
  return s.optional(2) ? scaled + s.x(2) * scalar(s.real("beta", 1)) : scaled;
}

Value matrix_product(const Site& s) {
  const bool left_vector = s.x()->rank() == 1;
  const bool right_vector = s.x(1)->rank() == 1;
  const Value product = matmul(with_rank(s.x(), 2), right_vector ? reshape(s.x(1), {s.x(1)->size, 1}) : s.x(1));
  Shape shape = product->shape;
  if (left_vector) shape.erase(shape.end() - 2);
  if (right_vector) shape.pop_back();
  return reshape(product, shape);
}

/// Input `i`, shaped to broadcast along axis 1 of `x`.
Value per_channel(const Site& s, size_t i, const Value& x) {
  const Index axis = s.axis(1, x->rank());
  Shape shape(x->rank(), 1);
  shape[axis] = x->shape[axis];
  return reshape(s.x(i), shape);
}

Value batch_norm(const Site& s) {
  const auto outputs = std::ranges::count_if(s.node.outputs, [](const std::string& name) { return !name.empty(); });
  if (s.integer("training_mode", 0) != 0 || outputs > 1) {
    throw InputError("it is in training mode; call model.eval() before exporting");
  }
  const auto channel = [&](size_t i) { return per_channel(s, i, s.x()); };
  const Value scale = channel(1) / map(sqrt, channel(4) + scalar(s.real("epsilon", 1e-5F)));
  return s.x() * scale + (channel(2) - channel(3) * scale);
}

/// x, (batch, channels, …), with its channels in that many groups: (batch, groups, channels of a group, …).
Value in_groups(const Value& x, Index groups) {
  Shape shape = x->shape;
  shape[1] /= groups;
  shape.insert(shape.begin() + 1, groups);
  return reshape(x, shape);
}

Value instance_norm(const Site& s) {
  // PyTorch writes a group norm as this between two reshapes, the first of which would transpose the image.
  const Index groups = s.x()->shape[s.axis(1)];
  const Value& image = viewed(s.x());
  const bool regrouped =
      image->rank() > 2 && image->shape[0] == s.x()->shape[0] && groups > 0 && image->shape[1] % groups == 0;
  const Value x = regrouped ? in_groups(image, groups) : s.x();
  const Value normal = standardize(x, index_range(2, x->rank()), s.real("epsilon", 1e-5F));
  return reshape(normal * per_channel(s, 1, x) + per_channel(s, 2, x), s.x()->shape);
}

Value group_norm(const Site& s) {
  const Index groups = s.integer("num_groups", 0);
  const Shape& shape = s.x()->shape;
  if (groups <= 0 || shape[s.axis(1)] % groups != 0) throw InputError("'num_groups' does not divide the channels");
  Value normal = standardize(in_groups(s.x(), groups), index_range(2, s.x()->rank() + 1), s.real("epsilon", 1e-5F));
  // Before opset 21, the scale and the bias have one value a group.
  if (s.x(1)->size == shape[1]) normal = reshape(normal, shape);
  return reshape(normal * per_channel(s, 1, normal) + per_channel(s, 2, normal), shape);
}

/// Each value is divided by a power of the squares in the channels around it.
Value response_norm(const Site& s) {
  const Index channels = s.x()->shape[s.axis(1)];
  const Index size = std::clamp<Index>(s.integer("size", 1), 1, 2 * channels + 1);
  Budget::spend(channels * size, Budget::index_cost);
  std::vector<Tap> taps;
  for (Index i = 0; i < channels; ++i) {
    for (const Index k : index_range(std::max<Index>(i - (size - 1) / 2, 0), std::min(i + size / 2 + 1, channels)))
      taps.push_back({i, k, s.real("alpha", 1e-4F) / static_cast<float>(s.integer("size", 1))});
  }
  const Value squares = resample(s.x() * s.x(), 1, channels, taps) + scalar(s.real("bias", 1));
  return s.x() * map(exp, map(log, squares) * scalar(-s.real("beta", 0.75F)));
}

Axes trailing_axes(const Site& s, Index otherwise) {
  return index_range(s.axis(s.integer("axis", otherwise)), s.x()->rank());
}

/// Its other outputs are the mean and the inverse standard deviation.
Values layer_norm(const Site& s) {
  const Axes axes = trailing_axes(s, -1);
  const Value middle = mean(s.x(), axes);
  const Value centered = s.x() - middle;
  const Value factor = map(reciprocal_sqrt, mean(centered * centered, axes) + scalar(s.real("epsilon", 1e-5F)));
  const Value scaled = centered * factor * s.x(1);
  return {s.optional(2) ? scaled + s.x(2) : scaled, middle, factor};
}

Value rms_norm(const Site& s) {
  const Value square = mean(s.x() * s.x(), trailing_axes(s, -1));
  return s.x() * map(reciprocal_sqrt, square + scalar(s.real("epsilon", 1e-5F))) * s.x(1);
}

Value l1_norm(const Value& x, const Axes& axes) { return sum(map(abs, x), axes); }
Value l2_norm(const Value& x, const Axes& axes) { return map(sqrt, sum(x * x, axes)); }

Axes single_axis(const Site& s) { return {s.axis(s.integer("axis", -1))}; }

Value lp_normalize(const Site& s) {
  const Value norm = (s.integer("p", 2) == 1 ? l1_norm : l2_norm)(s.x(), single_axis(s));
  return s.x() * gate(map(reciprocal, norm), norm);
}

/// Before opset 13, softmax treats all axes from `axis` on as one.
Axes softmax_axes(const Site& s) { return s.opset < 13 ? trailing_axes(s, 1) : single_axis(s); }

/// By halves, so that the depth is the logarithm of the extent.
Value product_over(const Value& x, const Axes& axes) {
  if (x->size == 0) return filled(reduced(x->shape, axes), 1);
  Value result = x;
  for (const Index axis : axes) {
    for (Index extent = x->shape[axis]; extent > 1; extent -= extent / 2) {
      const Value pairs = slice(result, axis, 0, extent / 2) * slice(result, axis, extent / 2, extent / 2);
      result = extent % 2 == 0 ? pairs : concatenate({pairs, slice(result, axis, extent - 1, 1)}, axis);
    }
  }
  return result;
}

using Reduction = Value (*)(const Value&, const Axes&);

auto reduction(Reduction reduce) {
  return [reduce](const Site& s) {
    Axes axes = s.axes(s.integers("axes", 1));
    if (axes.empty() && s.integer("noop_with_empty_axes", 0) == 0) axes = index_range(0, s.x()->rank());
    Value result = reduce(s.x(), axes);
    // An empty axis gives an infinite extreme, which a boolean does not have.
    if (s.type(0) == Type::boolean) result = greater(result, scalar(0));
    if (s.integral() && s.node.op == "ReduceMean")
      result = map(to_integer,
                   sum(s.x(), axes) / scalar(static_cast<double>(s.x()->size) / static_cast<double>(result->size)));
    Shape shape;
    for (Index axis = 0; axis < result->rank(); ++axis) {
      if (s.integer("keepdims", 1) != 0 || std::ranges::count(axes, axis) == 0) shape.push_back(result->shape[axis]);
    }
    return reshape(result, shape);
  };
}

}  // namespace

void add_layer_rules(Rules& rules) {
  rules.add("Gemm", gemm);
  rules.add("MatMul", matrix_product);
  rules.add("BatchNormalization", batch_norm);
  rules.add("InstanceNormalization", instance_norm);
  rules.add("GroupNormalization", group_norm);
  rules.add("LayerNormalization", layer_norm);
  rules.add("RMSNormalization", rms_norm);
  rules.add("LRN", response_norm);
  rules.add("LpNormalization", lp_normalize);
  rules.add("Softmax", [](const Site& s) { return softmax(s.x(), softmax_axes(s)); });
  rules.add("LogSoftmax", [](const Site& s) { return s.x() - log_sum_exp(s.x(), softmax_axes(s)); });
  rules.add("GlobalAveragePool", [](const Site& s) { return mean(s.x(), index_range(2, s.x()->rank())); });
  rules.add("GlobalMaxPool", [](const Site& s) { return max(s.x(), index_range(2, s.x()->rank())); });
  rules.add("ReduceSum", reduction(sum_of_factors));
  rules.add("ReduceMean", reduction(mean));
  rules.add("ReduceMax", reduction(max));
  rules.add("ReduceMin", reduction([](const Value& x, const Axes& axes) { return -max(-x, axes); }));
  rules.add("ReduceProd", reduction(product_over));
  rules.add("ReduceL1", reduction(l1_norm));
  rules.add("ReduceL2", reduction(l2_norm));
  rules.add("ReduceSumSquare", reduction([](const Value& x, const Axes& axes) { return sum(x * x, axes); }));
  rules.add("ReduceLogSum", reduction([](const Value& x, const Axes& axes) { return map(log, sum(x, axes)); }));
  rules.add("ReduceLogSumExp", reduction(log_sum_exp));
}

}  // namespace geodesica::onnx

#include "geodesica/net/graph/fold_layers.h"

#include <numeric>
#include <unordered_map>

#include "geodesica/net/graph/operators.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica::net {
namespace {

/// The weights that make each output channel of a layer `scale` times as large.
Value scaled_weights(const Value& layer, const Value& scale) {
  const Value& weights = layer->inputs[1];
  if (const auto* product = operator_as<op::Dense>(layer))
    return weights * (product->transposed ? reshape(scale, {scale->size, 1}) : scale);
  const auto& [window, transposed] = *operator_as<op::Convolve>(layer);
  const Index coarse = window.coarse_channels / window.groups;
  const Index fine = window.fine_channels / window.groups;
  const Value factor = reshape(scale, {window.groups, transposed ? 1 : coarse, transposed ? fine : 1, 1});
  return reshape(reshape(weights, {window.groups, coarse, fine, element_count(window.taps)}) * factor, weights->shape);
}

/// The constant as one value for each of the last `channels` entries of `shape` in memory, or null if it is not that.
Value per_channel(const Value& factor, const Shape& shape, Index channels) {
  const std::vector<float> period = repeating_values(factor, shape);
  std::vector<float> values(channels);
  for (Index i = 0; i < std::lcm(std::ssize(period), channels); ++i) {
    const float value = period[i % std::ssize(period)];
    if (i < channels) values[i] = value;
    if (values[i % channels] != value) return nullptr;
  }
  return constant({channels}, std::move(values));
}

}  // namespace

Graph fold_layers(const Graph& graph) {
  std::unordered_map<Value, Index> uses;
  for (const Value& output : graph.outputs) ++uses[output];
  for (const Value& value : topological_order(graph.outputs)) {
    for (const Value& x : value->inputs) ++uses[x];
  }
  const auto fold = [&](const Value& old, const Value& value) {
    const auto arithmetic = arithmetic_of(value);
    if (arithmetic != Arithmetic::add && arithmetic != Arithmetic::multiply) return value;
    const size_t fixed = value->inputs[0]->constant ? 0 : 1;
    if (!value->inputs[fixed]->constant) return value;
    // A layer that something else reads must stay as it is.
    for (Value x = old->inputs[1 - fixed];; x = x->inputs[0]) {
      if (uses[x] > 1) return value;
      if (!is<op::Reshape>(x)) break;
    }
    const Value source = viewed(value->inputs[1 - fixed]);
    if (!is_layer(source) || value->inputs[fixed]->size > source->shape.back()) return value;
    const Value factor = per_channel(value->inputs[fixed], value->shape, source->shape.back());
    if (!factor) return value;
    Values inputs = source->inputs;
    if (arithmetic == Arithmetic::multiply) inputs[1] = scaled_weights(source, factor);
    inputs[2] = combine(*arithmetic, inputs[2], factor);
    return reshape(make_node(source->op, inputs, source->shape), value->shape);
  };
  return {graph.inputs, rewrite(graph.outputs, fold)};
}

}  // namespace geodesica::net

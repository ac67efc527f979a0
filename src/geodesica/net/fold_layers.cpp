#include "geodesica/net/fold_layers.h"

#include <numeric>
#include <unordered_map>

#include "geodesica/net/operator.h"
#include "geodesica/net/ops.h"

namespace geodesica::net {
namespace {

bool is_view(const Value& value) { return value->op && value->op->access() == Access::view; }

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
      if (!is_view(x)) break;
    }
    Value source = value->inputs[1 - fixed];
    while (is_view(source)) source = source->inputs[0];
    const auto* layer = operator_as<Layer>(source);
    const Value factor = layer ? per_channel(value->inputs[fixed], value->shape, source->shape.back()) : nullptr;
    if (!factor) return value;
    Values inputs = source->inputs;
    if (arithmetic == Arithmetic::multiply) inputs[1] = layer->scaled_weights(inputs[1], factor);
    inputs[2] = combine(*arithmetic, inputs[2], factor);
    return reshape(make_node(source->op, inputs, source->shape), value->shape);
  };
  return {graph.inputs, rewrite(graph.outputs, fold)};
}

}  // namespace geodesica::net

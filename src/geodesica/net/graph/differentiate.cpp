#include "geodesica/net/graph/differentiate.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "geodesica/net/graph/operators.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica::net {
namespace {

Value push_forward(const Value& self, size_t i, const Value& tangent) {
  return std::visit(
      [&](const auto& op) {
        if constexpr (requires { op.jvp(self, i, tangent); }) {
          return op.jvp(self, i, tangent);
        } else {
          return make_node(self->op, {tangent}, self->shape);
        }
      },
      *self->op);
}

Value pull_back(const Value& self, size_t i, const Value& cotangent) {
  return std::visit(
      [&](const auto& op) {
        if constexpr (requires { op.vjp(self, i, cotangent); }) {
          return op.vjp(self, i, cotangent);
        } else {
          return op.jvp(self, i, cotangent);
        }
      },
      *self->op);
}

class Derivatives {
 public:
  void add(const Value& value, const Value& share) {
    if (share) accumulate(sums_[value], share);
  }
  [[nodiscard]] Value of(const Value& value) { return sums_[value]; }
  [[nodiscard]] Values of(Values values) {
    for (Value& value : values) value = sums_[value] ? sums_[value] : filled(value->shape, 0);
    return values;
  }

 private:
  std::unordered_map<Value, Value> sums_;
};

Derivatives pull_back(const Graph& graph, const Values& cotangents) {
  const Values order = topological_order(graph.outputs);
  std::unordered_set<Value> varies(graph.inputs.begin(), graph.inputs.end());
  for (const Value& value : order) {
    if (std::ranges::any_of(value->inputs, [&](const Value& x) { return varies.contains(x); })) varies.insert(value);
  }
  Derivatives derivatives;
  for (size_t i = 0; i < graph.outputs.size(); ++i) derivatives.add(graph.outputs[i], cotangents[i]);
  for (auto value = order.rbegin(); value != order.rend(); ++value) {
    const Value cotangent = derivatives.of(*value);
    for (size_t i = 0; cotangent && i < (*value)->inputs.size(); ++i) {
      const Value& x = (*value)->inputs[i];
      if (varies.contains(x) && !x->parameter) derivatives.add(x, pull_back(*value, i, cotangent));
    }
  }
  return derivatives;
}

}  // namespace

Values jvp(const Graph& graph, const Values& tangents) {
  Derivatives derivatives;
  for (size_t i = 0; i < graph.inputs.size(); ++i) derivatives.add(graph.inputs[i], tangents[i]);
  for (const Value& value : topological_order(graph.outputs)) {
    for (size_t i = 0; i < value->inputs.size(); ++i) {
      if (const Value tangent = derivatives.of(value->inputs[i]))
        derivatives.add(value, push_forward(value, i, tangent));
    }
  }
  return derivatives.of(graph.outputs);
}

Values vjp(const Graph& graph, const Values& cotangents) { return pull_back(graph, cotangents).of(graph.inputs); }

std::vector<LayerUse> layer_uses(const Value& loss, const Values& parameters) {
  Derivatives derivatives = pull_back({parameters, {loss}}, {filled(loss->shape, 1)});
  std::vector<LayerUse> uses;
  for (const Value& value : topological_order({loss})) {
    const Value cotangent = derivatives.of(value);
    if (cotangent && std::ranges::find_first_of(value->inputs, parameters) != value->inputs.end())
      uses.push_back({value, cotangent});
  }
  return uses;
}

Values inputs_like(const Values& values) {
  Values inputs(values.size());
  std::ranges::transform(values, inputs.begin(), [](const Value& value) { return input(value->shape); });
  return inputs;
}

}  // namespace geodesica::net

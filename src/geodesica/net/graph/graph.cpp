#include "geodesica/net/graph/graph.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "geodesica/core/error.h"
#include "geodesica/net/graph/budget.h"
#include "geodesica/net/graph/operators.h"

namespace geodesica::net {

namespace {

/// Releasing a graph recurses this deep.
constexpr Index max_depth = 20'000;
/// What a node takes beside its values, in floats.
constexpr Index node_cost = 256;

}  // namespace

Index row_size(const Shape& shape) {
  const Index size = element_count(shape);
  if (size > max_row_size * Budget::rows()) {
    throw InputError("the shape {} is past the limit of {} values for one tensor", to_string(shape), max_row_size);
  }
  return size;
}

Value input(Shape shape) {
  const Index size = row_size(shape);
  return std::make_shared<Node>(Node{.shape = std::move(shape), .size = size});
}

Value constant(Shape shape, std::vector<float> values) {
  const Index size = row_size(shape);
  if (size != std::ssize(values))
    throw InputError("{} values do not fill the shape {}", values.size(), to_string(shape));
  return std::make_shared<Node>(Node{
      .shape = std::move(shape), .size = size, .constant = std::make_shared<std::vector<float>>(std::move(values))});
}

Value parameter(Shape shape, std::vector<float> values) {
  const Index size = row_size(shape);
  return std::make_shared<Node>(Node{
      .shape = std::move(shape), .size = size, .parameter = std::make_shared<Parameter>(Parameter{std::move(values)})});
}

Value filled(const Shape& shape, float value) {
  Budget::spend(row_size(shape) + node_cost);
  return constant(shape, std::vector<float>(row_size(shape), value));
}

Value make_node(std::shared_ptr<const Operator> op, Values inputs, Shape shape) {
  const Index size = row_size(shape);
  if (size == 0 || std::ranges::any_of(inputs, [](const Value& x) { return x->size == 0; })) return filled(shape, 0);
  Node node{std::move(shape), size, std::move(op), std::move(inputs)};
  Budget::spend(node_cost);
  for (const Value& x : node.inputs) node.depth = std::max(node.depth, x->depth + 1);
  if (node.depth > max_depth)
    throw InputError("the network is past the limit of {} operators in a row; export a shallower one", max_depth);
  Value value = std::make_shared<Node>(std::move(node));
  if (!std::ranges::all_of(value->inputs, [](const Value& x) { return x->constant != nullptr; })) return value;
  if (is<op::Reshape>(value))
    return std::make_shared<Node>(Node{.shape = value->shape, .size = size, .constant = value->inputs[0]->constant});
  Budget::spend(size);
  for (const Value& x : value->inputs) Budget::spend(x->size, 0.25);
  return constant(value->shape, fold_constants(value));
}

Values topological_order(const Values& outputs) {
  Values order;
  std::unordered_set<const Node*> seen;
  std::vector<std::pair<Value, size_t>> stack;  // A value, and how many of its inputs have been visited.
  for (const Value& output : outputs) {
    if (seen.insert(output.get()).second) stack.emplace_back(output, 0);
    while (!stack.empty()) {
      auto& [value, visited] = stack.back();
      if (visited == value->inputs.size()) {
        order.push_back(value);
        stack.pop_back();
      } else if (const Value& next = value->inputs[visited++]; seen.insert(next.get()).second) {
        stack.emplace_back(next, 0);
      }
    }
  }
  return order;
}

Values rewrite(const Values& outputs, const std::function<Value(const Value&, const Value&)>& rule) {
  std::unordered_map<Value, Value> replaced;
  const auto look_up = [&](Values values) {
    for (Value& value : values) value = replaced.at(value);
    return values;
  };
  for (const Value& value : topological_order(outputs)) {
    Values inputs = look_up(value->inputs);
    const bool same = inputs == value->inputs;
    replaced[value] = rule(value, same ? value : make_node(value->op, std::move(inputs), value->shape));
  }
  return look_up(outputs);
}

Values parameters_of(const Values& outputs) {
  Values found = topological_order(outputs);
  std::erase_if(found, [](const Value& value) { return !value->parameter; });
  return found;
}

Graph freeze(const Graph& graph) {
  return {graph.inputs, rewrite(graph.outputs, [](const Value& old, const Value& rebuilt) {
            return old->parameter ? constant(old->shape, old->parameter->values) : rebuilt;
          })};
}

Values call(const Graph& graph, const Values& arguments) {
  return rewrite(graph.outputs, [&](const Value& old, const Value& rebuilt) {
    const auto found = std::ranges::find(graph.inputs, old);
    return found == graph.inputs.end() ? rebuilt : arguments[found - graph.inputs.begin()];
  });
}

}  // namespace geodesica::net

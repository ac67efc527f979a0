#include "geodesica/net/onnx/writer.h"

#include <fmt/format.h>

namespace geodesica::onnx {
namespace {

Shape batched(Shape shape) {
  shape.insert(shape.begin(), -1);
  return shape;
}

}  // namespace

Attribute attribute(std::string name, Index value) {
  return {.name = std::move(name), .kind = Attribute::Kind::integer, .integers = {value}};
}

Attribute attribute(std::string name, Shape values) {
  return {.name = std::move(name), .kind = Attribute::Kind::integers, .integers = std::move(values)};
}

std::string Writer::node(std::string op, std::vector<std::string> inputs, std::vector<Attribute> attributes) {
  return nodes_.emplace_back(Node{std::move(op), std::move(inputs), {fresh()}, std::move(attributes)}).outputs[0];
}

std::string Writer::integers(const Shape& values) {
  return graph_.initializers.emplace_back(make_tensor(fresh(), values)).name;
}

std::string Writer::reals(const Shape& shape, const std::vector<float>& values) {
  return graph_.initializers.emplace_back(make_tensor(fresh(), shape, values)).name;
}

std::string Writer::cast(const std::string& value, Type type) {
  return node("Cast", {value}, {attribute("to", static_cast<Index>(type))});
}

std::string Writer::reshape(const std::string& value, Shape shape) {
  return node("Reshape", {value, integers(batched(std::move(shape)))});
}

std::string Writer::fresh() {
  return fmt::format("geodesica/{}.{}.{}", graph_.nodes.size(), graph_.initializers.size(), next_++);
}

std::string Writer::name(const net::Value& value) {
  if (value->constant && !names_.contains(value)) names_[value] = reals(value->shape, *value->constant);
  return names_.at(value);
}

void Writer::add_outputs(const net::Graph& graph, const std::vector<std::string>& inputs,
                         const std::vector<std::string>& names) {
  for (size_t i = 0; i < inputs.size(); ++i) names_[graph.inputs[i]] = inputs[i];
  for (const net::Value& value : net::topological_order(graph.outputs)) {
    if (value->op) names_[value] = write(*value);
  }
  for (size_t i = 0; i < names.size(); ++i) {
    node("Identity", {name(graph.outputs[i])});
    finish(names[i]);
    graph_.outputs.push_back({names[i], Type::float32, batched(graph.outputs[i]->shape)});
  }
  insert(false);
}

void Writer::insert(bool at_front) {
  graph_.nodes.insert(at_front ? graph_.nodes.begin() : graph_.nodes.end(), nodes_.begin(), nodes_.end());
  nodes_.clear();
}

std::string export_graph(const net::Graph& graph, const std::string& input, const std::vector<std::string>& outputs) {
  Model model{{.inputs = {{input, Type::float32, batched(graph.inputs[0]->shape)}}}, 18, 8};
  Writer(model).add_outputs(net::freeze(graph), {input}, outputs);
  return serialize(model);
}

}  // namespace geodesica::onnx

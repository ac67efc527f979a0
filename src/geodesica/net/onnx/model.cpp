#include "geodesica/net/onnx/model.h"

#include <algorithm>
#include <unordered_set>

#include "geodesica/core/error.h"
#include "geodesica/io/numbers.h"

namespace geodesica::onnx {
namespace {

void collect_reads(const Node& node, std::unordered_set<std::string>& names) {
  names.insert(node.inputs.begin(), node.inputs.end());
  for (const Attribute& attribute : node.attributes) {
    for (const Graph& branch : attribute.graphs) {
      for (const Node& inner : branch.nodes) collect_reads(inner, names);
      for (const Port& output : branch.outputs) names.insert(output.name);
    }
  }
}

}  // namespace

std::string Node::title() const {
  return fmt::format("node '{}' ({})", name.empty() && !outputs.empty() ? outputs[0] : name, op);
}

const Attribute* Node::find(std::string_view attribute) const {
  const auto found = std::ranges::find(attributes, attribute, &Attribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

std::vector<float> tensor_values(const Tensor& tensor) {
  return decode_elements(tensor.bytes, tensor.type, element_count(tensor.shape));
}

Tensor make_tensor(std::string name, Shape shape, const std::vector<float>& values) {
  return {std::move(name), Type::float32, std::move(shape), std::string(io::as_bytes(values))};
}

Tensor make_tensor(std::string name, const std::vector<Index>& values) {
  return {std::move(name), Type::int64, {std::ssize(values)}, std::string(io::as_bytes(values))};
}

void prune(Graph& graph) {
  std::unordered_set<std::string> needed;
  for (const Port& output : graph.outputs) needed.insert(output.name);
  std::vector<Node> kept;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    const auto is_needed = [&](const std::string& name) { return !name.empty() && needed.contains(name); };
    if (std::ranges::none_of(node->outputs, is_needed)) continue;
    collect_reads(*node, needed);
    kept.push_back(std::move(*node));
  }
  std::ranges::reverse(kept);
  graph.nodes = std::move(kept);
  const auto unused = [&](const auto& named) { return !needed.contains(named.name); };
  std::erase_if(graph.initializers, unused);
  std::erase_if(graph.inputs, unused);
}

void rename(Graph& graph, const std::string& from, const std::string& to) {
  const auto change = [&](auto& list) {
    for (auto& named : list) {
      if (named.name == from) named.name = to;
    }
  };
  change(graph.initializers);
  change(graph.inputs);
  change(graph.outputs);
  for (Node& node : graph.nodes) {
    std::ranges::replace(node.inputs, from, to);
    std::ranges::replace(node.outputs, from, to);
    for (Attribute& attribute : node.attributes) {
      for (Graph& branch : attribute.graphs) rename(branch, from, to);
    }
  }
}

}  // namespace geodesica::onnx

#include "geodesica/net/onnx/classes.h"

#include <fmt/format.h>

#include <algorithm>

#include "geodesica/core/error.h"

namespace geodesica::onnx {
namespace {

/// The node that makes a value, before any that only pass it on; null for an input or weights.
const Node* maker_of(const Graph& graph, std::string name) {
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (std::ranges::count(node->outputs, name) == 0 || node->inputs.empty()) continue;
    if (node->op != "Identity" && node->op != "Cast" && node->op != "Reshape") return &*node;
    name = node->inputs[0];
  }
  return nullptr;
}

template <class Number>
std::vector<std::string> spelled_labels(const std::vector<std::string>& texts, const std::vector<Number>& numbers) {
  std::vector<std::string> names = texts;
  for (const Number number : numbers) names.push_back(fmt::to_string(number));
  return names;
}

/// From a classifier or a ZipMap, or from the list in which a label is looked up.
std::vector<std::string> labels_at(const Graph& graph, const Node* node) {
  if (node == nullptr) return {};
  for (const Attribute& attribute : node->attributes) {
    if (attribute.name.starts_with("classlabels_")) return spelled_labels(attribute.texts, attribute.integers);
  }
  const auto list = std::ranges::find(graph.initializers, node->inputs[0], &Tensor::name);
  if ((node->op != "ArrayFeatureExtractor" && node->op != "Gather") || list == graph.initializers.end()) return {};
  return spelled_labels(list->texts, list->type == Type::text ? std::vector<float>() : tensor_values(*list));
}

bool holds_labels(const Graph& graph, const Port& output) {
  const Node* maker = maker_of(graph, output.name);
  return output.type == Type::text || is_integer(output.type) || (maker != nullptr && maker->op == "ArgMax");
}

}  // namespace

std::vector<std::string> keep_scores(Model& model) {
  Graph& graph = model.graph;
  const auto is_label = [&](const Port& output) { return holds_labels(graph, output); };
  const auto scores = std::ranges::find_if_not(graph.outputs, is_label);
  if (scores == graph.outputs.end())
    throw InputError("its output '{}' is a label; export it with probabilities or logits", graph.outputs[0].name);
  Port kept = *scores;
  std::vector<std::string> classes;
  if (const Node* map = maker_of(graph, kept.name); map != nullptr && map->op == "ZipMap") {
    classes = labels_at(graph, map);
    kept = {.name = map->inputs[0]};
  } else if (const auto label = std::ranges::find_if(graph.outputs, is_label); label != graph.outputs.end()) {
    classes = labels_at(graph, maker_of(graph, label->name));
  }
  graph.outputs = {kept};
  prune(graph);
  return classes;
}

std::map<std::string, Index> number_texts(Model& model) {
  std::map<std::string, Index> known{{"", 0}};
  const auto numbers = [&](const std::vector<std::string>& texts) {
    std::vector<Index> all;
    for (std::string text : texts) {
      text.erase(text.find_last_not_of(" \t") + 1).erase(0, text.find_first_not_of(" \t"));
      all.push_back(known.emplace(text, known.size()).first->second);
    }
    return all;
  };
  const auto convert = [&](Tensor& tensor) {
    if (tensor.type == Type::text)
      tensor = {tensor.name, Type::int64, tensor.shape, make_tensor("", numbers(tensor.texts)).bytes};
  };
  std::ranges::for_each(model.graph.initializers, convert);
  for (Node& node : model.graph.nodes) {
    for (Attribute& attribute : node.attributes) {
      convert(attribute.tensor);
      const std::string stem = attribute.name.substr(0, attribute.name.rfind('_'));
      if (node.op == "Cast" && attribute.integers == Shape{static_cast<Index>(Type::text)})
        throw InputError("{}: numbers cannot be turned into text; export that column as text", node.title());
      if (node.domain != ml_domain) continue;
      if (attribute.name.ends_with("_strings")) {
        attribute = {.name = stem + "_int64s", .kind = Attribute::Kind::integers, .integers = numbers(attribute.texts)};
      } else if (attribute.name == "default_string") {
        attribute = {.name = "default_int64", .kind = Attribute::Kind::integer, .integers = numbers({attribute.text})};
      }
    }
  }
  return known;
}

}  // namespace geodesica::onnx

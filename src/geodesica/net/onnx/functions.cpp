#include "geodesica/net/onnx/functions.h"

#include <algorithm>

#include "geodesica/core/error.h"

namespace geodesica::onnx {
namespace {

/// The names and the attributes that a function's nodes get in one call.
class Call {
 public:
  Call(const Node& caller, const LocalFunction& function, std::string prefix)
      : caller_(caller), function_(function), prefix_(std::move(prefix)) {}

  [[nodiscard]] std::string name_of(const std::string& name) const {
    const size_t place = std::ranges::find(function_.inputs, name) - function_.inputs.begin();
    if (place < function_.inputs.size()) return place < caller_.inputs.size() ? caller_.inputs[place] : "";
    return name.empty() ? name : prefix_ + name;
  }

  void bind(std::vector<Node>& nodes) const {
    for (Node& node : nodes) {
      if (!node.name.empty()) node.name = prefix_ + node.name;
      for (std::string& name : node.inputs) name = name_of(name);
      for (std::string& name : node.outputs) name = name_of(name);
      for (Attribute& attribute : node.attributes) {
        for (Graph& graph : attribute.graphs) bind(graph);
        if (!attribute.reference.empty()) attribute = given(attribute);
      }
      std::erase_if(node.attributes, [](const Attribute& attribute) { return attribute.name.empty(); });
    }
  }

 private:
  void bind(Graph& graph) const {
    for (Tensor& tensor : graph.initializers) tensor.name = name_of(tensor.name);
    for (Port& port : graph.inputs) port.name = name_of(port.name);
    for (Port& port : graph.outputs) port.name = name_of(port.name);
    bind(graph.nodes);
  }

  /// Without a name if the caller leaves it out.
  [[nodiscard]] Attribute given(const Attribute& wanted) const {
    for (const std::vector<Attribute>* source : {&caller_.attributes, &function_.defaults}) {
      const auto found = std::ranges::find(*source, wanted.reference, &Attribute::name);
      if (found == source->end()) continue;
      Attribute attribute = *found;
      attribute.name = wanted.name;
      return attribute;
    }
    return {};
  }

  const Node& caller_;
  const LocalFunction& function_;
  std::string prefix_;
};

class Inliner {
 public:
  explicit Inliner(const LocalFunctions& functions) : functions_(functions) {}

  std::vector<Node> expand(std::vector<Node> nodes, int depth) {
    if (depth > max_nesting) throw InputError("functions are nested past the limit of {} levels", max_nesting);
    std::vector<Node> expanded;
    for (Node& node : nodes) {
      if (++nodes_ > max_nodes) throw InputError("the graph is past the limit of {} nodes", max_nodes);
      for (Attribute& attribute : node.attributes) {
        if (depth > 0) copied_bytes_ += std::ssize(attribute.tensor.bytes);
        for (Graph& graph : attribute.graphs) {
          for (const Tensor& tensor : graph.initializers) copied_bytes_ += depth > 0 ? std::ssize(tensor.bytes) : 0;
          graph.nodes = expand(std::move(graph.nodes), depth + 1);
        }
      }
      if (copied_bytes_ > max_weight_bytes) throw InputError("the functions' constants are past the limit of 2 GB");
      const auto found = functions_.find(function_key(node.domain, node.op, node.overload));
      if (found == functions_.end()) {
        expanded.push_back(std::move(node));
        continue;
      }
      const LocalFunction& function = found->second;
      const Call call(node, function, fmt::format("geodesica/call{}/", nodes_));
      std::vector<Node> body = function.nodes;
      call.bind(body);
      for (size_t i = 0; i < std::min(node.outputs.size(), function.outputs.size()); ++i) {
        if (!node.outputs[i].empty())
          body.push_back({"Identity", {call.name_of(function.outputs[i])}, {node.outputs[i]}});
      }
      std::ranges::move(expand(std::move(body), depth + 1), std::back_inserter(expanded));
    }
    return expanded;
  }

 private:
  const LocalFunctions& functions_;
  size_t nodes_ = 0;
  Index copied_bytes_ = 0;
};

}  // namespace

std::string function_key(const std::string& domain, const std::string& name, const std::string& overload) {
  return domain + "." + name + ":" + overload;
}

void inline_functions(Graph& graph, const LocalFunctions& functions) {
  if (!functions.empty()) graph.nodes = Inliner(functions).expand(std::move(graph.nodes), 0);
}

}  // namespace geodesica::onnx

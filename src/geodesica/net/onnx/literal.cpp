#include "geodesica/net/onnx/literal.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "geodesica/net/graph/budget.h"
#include "geodesica/net/onnx/scope.h"

namespace geodesica::onnx {
namespace {

const Rules& all_rules() {
  static const Rules table = [] {
    Rules rules;
    for (const auto add : {add_elementwise_rules, add_type_rules, add_layer_rules, add_window_rules, add_resize_rules,
                           add_shape_rules, add_indexing_rules, add_scatter_rules, add_attention_rules,
                           add_recurrent_rules, add_sampling_rules, add_ml_rules}) {
      add(rules);
    }
    return rules;
  }();
  return table;
}

void collect_unknown(const Graph& graph, std::set<std::string>& unknown) {
  for (const Node& node : graph.nodes) {
    if (node.op.starts_with("Random") || node.op == "Bernoulli" || node.op == "Multinomial") {
      throw InputError(
          "{}: random operators have no geometry; export the mean and the standard deviation, not a sample",
          node.title());
    }
    if (all_rules().find(node.full_op()) == nullptr && find_control_rule(node.full_op()) == nullptr)
      unknown.insert(node.full_op());
    for (const Attribute& attribute : node.attributes) {
      for (const Graph& branch : attribute.graphs) collect_unknown(branch, unknown);
    }
  }
}

/// The names of one graph, in front of those of the graphs around it.
class Scope {
 public:
  Scope(Index opset, Literal& literal, const Scope* outer = nullptr)
      : opset_(opset), literal_(literal), outer_(outer) {}

  std::vector<Known> read(const Graph& graph, const std::vector<Known>& inputs) {
    if (inputs.size() != graph.inputs.size())
      throw InputError("its graph takes {} inputs, not {}", graph.inputs.size(), inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) known_[graph.inputs[i].name] = inputs[i];
    for (const Tensor& tensor : graph.initializers) {
      if (outer_ != nullptr) net::Budget::spend(element_count(tensor.shape));
      std::vector<float> values = tensor_values(tensor);
      if (std::ranges::any_of(values, [](float value) { return std::isnan(value); })) {
        throw InputError("weights '{}' hold NaN; export a model whose training did not diverge", tensor.name);
      }
      known_[tensor.name] = {net::constant(tensor.shape, std::move(values)), tensor.type};
    }
    for (const Node& node : graph.nodes) with_place(node.title(), [&] { read(node); });
    std::vector<Known> outputs;
    for (const Port& port : graph.outputs) outputs.push_back(look_up(port.name));
    return outputs;
  }

 private:
  [[nodiscard]] const Known& look_up(const std::string& name) const {
    if (const auto found = known_.find(name); found != known_.end()) return found->second;
    if (const auto found = withheld_.find(name); found != withheld_.end())
      throw InputError("the output '{}' of {} is not supported; do without it", name, found->second->title());
    if (outer_ == nullptr) throw InputError("no earlier node gives the value '{}'; export the model again", name);
    return outer_->look_up(name);
  }

  void read(const Node& node) {
    net::Budget::spend(64);
    Site site{node, {}, {}, opset_};
    std::vector<Known> inputs;
    for (const std::string& name : node.inputs) {
      const Known& input = inputs.emplace_back(name.empty() ? Known() : look_up(name));
      site.inputs.push_back(input.value);
      site.types.push_back(input.type);
    }
    std::vector<Known> outputs;
    if (const ControlRule control = find_control_rule(node.op)) {
      outputs = control(site, inputs, [&](const Graph& graph, const std::vector<Known>& arguments) {
        return Scope(opset_, literal_, this).read(graph, arguments);
      });
    } else if (node.op == "Identity") {
      outputs = inputs;
    } else {
      for (const net::Value& value : (*all_rules().find(node.full_op()))(site))
        outputs.push_back({value, output_type(site, outputs.size())});
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (i < outputs.size()) {
        note_origin((known_[node.outputs[i]] = outputs[i]).value, node);
      } else {
        withheld_[node.outputs[i]] = &node;
      }
    }
  }

  void note_origin(const net::Value& output, const Node& node) {
    for (net::Values waiting{output}; !waiting.empty();) {
      const net::Value value = std::move(waiting.back());
      waiting.pop_back();
      if (value && value->op && literal_.origins.emplace(value, &node).second)
        waiting.insert(waiting.end(), value->inputs.begin(), value->inputs.end());
    }
  }

  Index opset_;
  Literal& literal_;
  const Scope* outer_;
  std::unordered_map<std::string, Known> known_;
  std::unordered_map<std::string, const Node*> withheld_;
};

}  // namespace

Literal read_literally(const Model& model, const Shape& shape) {
  if (model.opset < 7) throw InputError("opset {} is too old; export with opset 9 or later", model.opset);
  std::set<std::string> unknown;
  collect_unknown(model.graph, unknown);
  if (!unknown.empty()) {
    throw InputError("unsupported operators: {}; rewrite those layers with the operators in docs/decoders.md",
                     fmt::join(unknown, ", "));
  }
  Literal literal{{{net::input(shape)}}};
  for (const Known& output : Scope(model.opset, literal).read(model.graph, {{literal.graph.inputs[0]}})) {
    if (!output.value || output.value->size == 0) throw InputError("an output is empty; export the model again");
    literal.graph.outputs.push_back(output.value);
  }
  return literal;
}

}  // namespace geodesica::onnx

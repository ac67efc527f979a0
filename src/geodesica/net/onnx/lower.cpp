#include "geodesica/net/onnx/lower.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "geodesica/net/budget.h"
#include "geodesica/net/fold_layers.h"
#include "geodesica/net/onnx/site.h"

namespace geodesica::onnx {
namespace {

using net::Value;

const Rules& all_rules() {
  static const Rules table = [] {
    Rules rules;
    for (const auto add : {add_elementwise_rules, add_layer_rules, add_window_rules, add_resize_rules, add_shape_rules,
                           add_indexing_rules}) {
      add(rules);
    }
    return rules;
  }();
  return table;
}

bool is_among(const std::string& op, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, op) != names.end();
}

void collect_unknown(const Graph& graph, std::set<std::string>& unknown) {
  for (const Node& node : graph.nodes) {
    if (node.op.starts_with("Random") || is_among(node.op, {"Bernoulli", "Multinomial"})) {
      throw InputError(
          "{}: random operators have no geometry; export the mean and the standard deviation, not a sample",
          node.title());
    }
    if (!node.domain.empty() || (all_rules().find(node.op) == nullptr && node.op != "If")) {
      unknown.insert(node.domain.empty() ? node.op : node.domain + "." + node.op);
    }
    for (const Attribute& attribute : node.attributes) {
      for (const Graph& branch : attribute.graphs) collect_unknown(branch, unknown);
    }
  }
}

bool gives_integers(const Site& site) {
  const std::string& op = site.node.op;
  if (op == "Cast") return !is_real(static_cast<Type>(site.integer("to", 1)));
  if (is_among(op, {"Where", "CastLike"})) return site.integral_second;
  if (is_among(op, {"Constant", "ConstantOfShape", "OneHot"})) {
    const Attribute* value = site.find("value");
    return value != nullptr ? !is_real(value->tensor.type) : site.find("value_int") || site.find("value_ints");
  }
  return site.integral || is_among(op, {"Shape", "Size"});
}

/// With a fixed batch size, an exporter folds a constant that was repeated for each row. One copy is kept.
void drop_repeated_rows(Site& site) {
  if (site.batch <= 1 ||
      !is_among(site.node.op, {"Add", "Sub", "Mul", "Div", "Sum", "Min", "Max", "Where", "Concat"})) {
    return;
  }
  const auto varying = std::ranges::find_if(site.inputs, [](const Value& x) { return x && !x->constant; });
  if (varying == site.inputs.end() || (*varying)->rank() == 0 || (*varying)->shape[0] != 1) return;
  for (Value& x : site.inputs) {
    if (!x || !x->constant || x->rank() != (*varying)->rank() || x->shape[0] != site.batch) continue;
    const std::vector<float>& values = *x->constant;
    if (!std::equal(values.begin() + x->size / site.batch, values.end(), values.begin())) {
      throw InputError("a constant differs between the rows of the batch; export with a batch size of 1 or a free one");
    }
    x = net::slice(x, 0, 0, 1);
  }
}

Index stored_values(const Graph& graph) {
  Index count = 0;
  for (const Tensor& tensor : graph.initializers) count += element_count(tensor.shape);
  for (const Node& node : graph.nodes) {
    for (const Attribute& attribute : node.attributes) count += element_count(attribute.tensor.shape);
  }
  return count;
}

class Lowering {
 public:
  Lowering(Index opset, Index batch) : opset_(opset), batch_(batch) {}

  void define(const std::string& name, Value value, bool integral = false) {
    known_[name] = {std::move(value), integral};
  }

  net::Values run(const Graph& graph) {
    for (const Tensor& tensor : graph.initializers) {
      std::vector<float> values = tensor_values(tensor);
      if (std::ranges::any_of(values, [](float value) { return std::isnan(value); })) {
        throw InputError("weights '{}' hold NaN; export a model whose training did not diverge", tensor.name);
      }
      define(tensor.name, net::constant(tensor.shape, std::move(values)), !is_real(tensor.type));
    }
    for (const Node& node : graph.nodes) with_place(node.title(), [&] { run(node); });
    net::Values outputs;
    for (const Port& port : graph.outputs) outputs.push_back(look_up(port.name).value);
    return outputs;
  }

 private:
  struct Known {
    Value value;
    bool integral;
  };

  const Known& look_up(const std::string& name) const {
    const auto found = known_.find(name);
    if (found == known_.end()) throw InputError("no earlier node gives the value '{}'; export the model again", name);
    return found->second;
  }

  void run(const Node& node) {
    const auto integral = [&](size_t i) {
      return i < node.inputs.size() && !node.inputs[i].empty() && look_up(node.inputs[i]).integral;
    };
    Site site{node, {}, opset_, batch_, integral(0), integral(1)};
    for (const std::string& name : node.inputs) site.inputs.push_back(name.empty() ? nullptr : look_up(name).value);
    if (node.op == "If") return run_branch(site);
    drop_repeated_rows(site);
    const net::Values outputs = (*all_rules().find(node.op))(site);
    for (size_t i = 0; i < std::min(outputs.size(), node.outputs.size()); ++i) {
      define(node.outputs[i], outputs[i], gives_integers(site));
    }
  }

  /// PyTorch writes `squeeze` as a choice on the shape, which is known here.
  void run_branch(const Site& site) {
    const bool condition = site.fixed(0)->size == 1 && site.x()->constant->front() != 0;
    const Attribute* branch = site.find(condition ? "then_branch" : "else_branch");
    if (branch == nullptr || branch->graphs.empty() || branch->graphs[0].outputs.size() != site.node.outputs.size()) {
      throw InputError("a branch is missing; export the model again");
    }
    run(branch->graphs[0]);
    for (size_t i = 0; i < site.node.outputs.size(); ++i) {
      known_[site.node.outputs[i]] = look_up(branch->graphs[0].outputs[i].name);
    }
  }

  Index opset_;
  Index batch_;
  std::unordered_map<std::string, Known> known_;
};

}  // namespace

net::Graph lower(const Model& model) {
  if (model.opset < 7) throw InputError("opset {} is too old; export with opset 9 or later", model.opset);
  std::set<std::string> unknown;
  collect_unknown(model.graph, unknown);
  if (!unknown.empty()) {
    throw InputError("unsupported operators: {}; rewrite those layers with the operators in docs/decoders.md",
                     fmt::join(unknown, ", "));
  }
  if (model.graph.inputs.size() != 1) throw InputError("the model has {} inputs, not one", model.graph.inputs.size());
  const Port& port = model.graph.inputs[0];
  Shape shape = port.shape.value_or(Shape());
  if (shape.size() < 2 || std::count(shape.begin() + 1, shape.end(), -1) > 0) {
    throw InputError("input '{}' needs a batch axis and fixed extents after it; export it so", port.name);
  }
  const Value row = net::input(Shape(shape.begin() + 1, shape.end()));
  const net::Budget budget(stored_values(model.graph));
  Lowering lowering(model.opset, shape[0]);
  lowering.define(port.name, net::with_rank(row, std::ssize(shape)));
  net::Values outputs = lowering.run(model.graph);
  for (Value& output : outputs) {
    if (output->size == 0) throw InputError("an output is empty; export the model again");
    if (output->rank() > 0 && output->shape[0] == 1) {
      output = net::reshape(output, Shape(output->shape.begin() + 1, output->shape.end()));
    }
  }
  return net::fold_layers({{row}, outputs});
}

}  // namespace geodesica::onnx

#include "geodesica/ambient/classifier_inputs.h"

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/spelling.h"
#include "geodesica/io/cells.h"
#include "geodesica/net/onnx/classes.h"
#include "geodesica/net/onnx/trees.h"

namespace geodesica::ambient {
namespace {

using onnx::Port;

/// skl2onnx puts an underscore for each other character of a column's name.
std::string port_key(std::string name) {
  std::erase_if(name, [](unsigned char c) { return c < 128 && std::isalnum(c) == 0; });
  return lower_case(name);
}

Index port_width(const Port& port) {
  return !port.shape ? -1 : port.shape->size() == 2 ? port.shape->back() : port.shape->size() == 1 ? 1 : -1;
}

/// The features of the first input that trees or a scaler show to be more than 0 or 1.
std::vector<Index> wide_features(const onnx::Graph& graph) {
  std::vector<Index> wide;
  for (const onnx::Node& node : graph.nodes) {
    if (node.inputs.empty() || node.inputs[0] != graph.inputs[0].name) continue;
    const std::vector<float> features = onnx::numbers_of(node, "nodes_featureids");
    const std::vector<float> values = onnx::numbers_of(node, features.empty() ? "offset" : "nodes_values");
    for (size_t i = 0; i < values.size() && (features.empty() || i < features.size()); ++i) {
      // Boosted trees part missing values from all others at a threshold far out, or at 2 after seeing only 0 and 1.
      const bool is_wide = (values[i] < -1e-3F || values[i] > 2.01F) && std::abs(values[i]) < 1e30F;
      if (is_wide) wide.push_back(features.empty() ? static_cast<Index>(i) : static_cast<Index>(features[i]));
    }
  }
  return wide;
}

/// Writes the nodes that make a model's own inputs from the decoder's values.
class Feeder {
 public:
  Feeder(onnx::Model& model, const io::Schema& schema)
      : graph_(model.graph), schema_(schema), texts_(onnx::number_texts(model)) {
    for (Index j = 0; const io::Column& column : schema.columns) {
      (column.categories.empty() ? numeric_ : categorical_).push_back(j++);
      firsts_.push_back(firsts_.back() + column.width());
    }
  }

  Diagnostics feed() && {
    const std::vector<Port> ports = graph_.inputs;
    const auto is_single = [](const Port& port) { return port_width(port) == 1; };
    if (ports.size() == 1 && ports[0].type != onnx::Type::text && !(is_single(ports[0]) && named(ports[0]) >= 0)) {
      feed_matrix(ports[0]);
    } else if (schema_.columns.empty()) {
      throw InputError("the classifier has {} inputs; export it with one, for the decoder's values", ports.size());
    } else if (std::ranges::all_of(ports, is_single) && !schema_.names().empty()) {
      for (const Port& port : ports) {
        if (named(port) < 0) find_name(port.name, schema_.names(), "column");
        feed_cells(port, {std::max<Index>(named(port), 0)});
      }
    } else {
      feed_by_type(ports);
    }
    if (nodes_.empty()) return notes_;
    graph_.nodes.insert(graph_.nodes.begin(), nodes_.begin(), nodes_.end());
    graph_.inputs = {{values_name, onnx::Type::float32, Shape{-1, schema_.width()}}};
    return notes_;
  }

 private:
  static constexpr const char* values_name = "geodesica/values";

  /// The column of that name, or −1.
  [[nodiscard]] Index named(const Port& port) const {
    const std::vector<std::string> names = schema_.names();
    auto found = std::ranges::find(names, port.name);
    if (found == names.end() && std::ranges::count(names, port_key(port.name), port_key) == 1)
      found = std::ranges::find(names, port_key(port.name), port_key);
    return found == names.end() ? -1 : found - names.begin();
  }

  [[nodiscard]] std::string listed(const std::vector<Index>& columns) const {
    std::vector<std::string> names;
    for (const Index j : columns) names.push_back(schema_.columns[j].name);
    return fmt::to_string(fmt::join(names, ", "));
  }

  /// A matrix has no names, so its width tells what it holds.
  void feed_matrix(const Port& port) {
    const Index width = port_width(port);
    if (categorical_.empty() || width < 0) return;
    if (width == schema_.width()) return feed_indicators(port);
    if (width != std::ssize(schema_.columns) && width != std::ssize(numeric_)) {
      throw InputError(
          "the classifier takes {} values, and the table has {} columns, or {} with one for each category; export the "
          "classifier as a pipeline with its encoder",
          width, schema_.columns.size(), schema_.width());
    }
    const std::vector<Index> columns = width == std::ssize(numeric_) ? numeric_ : index_range(0, width);
    notes_.push_back({"the classifier's input has no names, and gets the columns " + listed(columns)});
    feed_cells(port, columns);
  }

  /// With a 0 or 1 for each category. They stand in their column's place, or last, where pandas.get_dummies puts them.
  void feed_indicators(const Port& port) {
    std::vector<Index> numbers_first;
    for (const std::vector<Index>* columns : {&numeric_, &categorical_}) {
      for (const Index j : *columns)
        std::ranges::copy(index_range(firsts_[j], firsts_[j + 1]), back_inserter(numbers_first));
    }
    const RowVector is_indicator = schema_.category_mask();
    const std::vector<Index> wide = wide_features(graph_);
    const auto fits = [&](const std::vector<Index>& order) {
      return std::ranges::none_of(
          wide, [&](Index i) { return i >= 0 && i < std::ssize(order) && is_indicator[order[i]] > 0; });
    };
    const bool is_in_place = fits(index_range(0, schema_.width()));
    if (!is_in_place && !fits(numbers_first)) {
      throw InputError(
          "the classifier takes numbers where the table has categories; export it as a pipeline with its encoder");
    }
    notes_.push_back({fmt::format("the classifier's input has no names, and gets a 0 or 1 for each category, {}",
                                  is_in_place ? "in its column's place" : "after all numbers"),
                      Severity::info});
    if (!is_in_place) add("Identity", {taken(numbers_first)}, port.name);
  }

  /// Inputs of numbers get the columns of numbers in their order, and inputs of text those of categories.
  void feed_by_type(const std::vector<Port>& ports) {
    std::array<std::span<const Index>, 2> left{numeric_, categorical_};
    const InputError misfit(
        "the classifier's inputs fit neither the names nor the number of the table's columns; "
        "export it with an input for each column");
    for (const Port& port : ports) {
      std::span<const Index>& own = left[port.type == onnx::Type::text ? 1 : 0];
      if (port_width(port) < 1 || port_width(port) > std::ssize(own)) throw InputError(misfit);
      const std::vector<Index> columns(own.begin(), own.begin() + port_width(port));
      own = own.subspan(columns.size());
      notes_.push_back({fmt::format("the input '{}' gets the columns {}", port.name, listed(columns))});
      feed_cells(port, columns);
    }
    if (!left[0].empty() || !left[1].empty()) throw InputError(misfit);
  }

  void feed_cells(const Port& port, const std::vector<Index>& columns) {
    std::vector<std::string> cells;
    for (const Index j : columns) cells.push_back(cell(j, port.type == onnx::Type::text));
    const std::string joined = add("Concat", cells);
    nodes_.back().attributes = {{.name = "axis", .kind = onnx::Attribute::Kind::integer, .integers = {1}}};
    add("Reshape",
        {joined, weights(onnx::make_tensor("", port.shape->size() == 1 ? Shape{-1} : Shape{-1, std::ssize(columns)}))},
        port.name);
  }

  /// A number as it is, and a category as the number of its text, or as the number that it spells.
  std::string cell(Index j, bool as_text) {
    const io::Column& column = schema_.columns[j];
    std::string values = taken(index_range(firsts_[j], firsts_[j + 1]));
    if (column.categories.empty()) {
      if (!as_text) return values;
      throw InputError("the classifier takes '{}' as text; fit the space with {}", column.name,
                       option("categorical", column.name));
    }
    std::vector<float> numbers;
    for (const std::string& name : column.categories)
      numbers.push_back(as_text ? text_number(column, name) : spelled(column, name));
    if (as_text && std::ranges::max(numbers) < 0)
      throw InputError("the classifier knows no category of '{}'; fit the space to its data", column.name);
    values = add("MatMul", {values, weights(onnx::make_tensor("", {column.width(), 1}, numbers))});
    if (!as_text) return values;
    // A missing cell is the empty text.
    values = add("Imputer", {values});
    nodes_.back().domain = onnx::ml_domain;
    nodes_.back().attributes = {{"replaced_value_float", onnx::Attribute::Kind::real, {NAN}},
                                {"imputed_value_floats", onnx::Attribute::Kind::reals, {0}}};
    return values;
  }

  float text_number(const io::Column& column, const std::string& name) {
    auto found = texts_.find(name);
    if (found == texts_.end() && (name == "True" || name == "False"))
      found = std::ranges::find(texts_, lower_case(name), [](const auto& entry) { return lower_case(entry.first); });
    if (found != texts_.end()) return static_cast<float>(found->second);
    notes_.push_back({fmt::format("the classifier does not know the category '{}' of '{}'", name, column.name)});
    return -1;
  }

  static float spelled(const io::Column& column, const std::string& name) {
    if (name == "True" || name == "False") return name == "True" ? 1 : 0;
    if (const std::optional<double> number = io::parse_number(name)) return static_cast<float>(*number);
    throw InputError(
        "the classifier takes '{}' as a number, but it holds '{}'; export it as a pipeline with its encoder",
        column.name, io::excerpt(name));
  }

  std::string taken(const std::vector<Index>& values) {
    const std::string name = add("ArrayFeatureExtractor", {values_name, weights(onnx::make_tensor("", values))});
    nodes_.back().domain = onnx::ml_domain;
    return name;
  }

  std::string weights(onnx::Tensor tensor) {
    tensor.name = fmt::format("geodesica/weights{}", graph_.initializers.size());
    return graph_.initializers.emplace_back(std::move(tensor)).name;
  }

  std::string add(const char* op, std::vector<std::string> inputs, std::string output = "") {
    if (output.empty()) output = fmt::format("geodesica/{}", nodes_.size());
    nodes_.push_back({op, std::move(inputs), {output}});
    return output;
  }

  onnx::Graph& graph_;
  const io::Schema& schema_;
  std::map<std::string, Index> texts_;
  std::vector<Index> numeric_;
  std::vector<Index> categorical_;
  std::vector<Index> firsts_{0};  ///< Where each column's values start.
  std::vector<onnx::Node> nodes_;
  Diagnostics notes_;
};

}  // namespace

Diagnostics feed_columns(onnx::Model& model, const io::Schema& schema) {
  if (model.graph.inputs.empty()) throw InputError("the classifier's scores depend on no input; export it again");
  return Feeder(model, schema).feed();
}

}  // namespace geodesica::ambient

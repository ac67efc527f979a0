#include "geodesica/latent/import.h"

#include <fmt/format.h>

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/io/file.h"
#include "geodesica/net/onnx/lower.h"
#include "geodesica/net/onnx/writer.h"

namespace geodesica {
namespace {

using onnx::Port;

std::string names_of(const std::vector<Port>& ports) {
  std::vector<std::string> names(ports.size());
  std::ranges::transform(ports, names.begin(), [](const Port& port) { return "'" + port.name + "'"; });
  return fmt::format("{}", fmt::join(names, ", "));
}

bool has_port(const std::vector<Port>& ports, const std::string& name) {
  return std::ranges::count(ports, name, &Port::name) > 0;
}

Port find_port(const std::vector<Port>& ports, const std::string& name, std::string_view kind) {
  const auto found = std::ranges::find(ports, name, &Port::name);
  if (found == ports.end()) throw InputError("there is no {} '{}'; choose among {}", kind, name, names_of(ports));
  return *found;
}

/// Keeps the mean and the spread as the graph's outputs, in that order.
void choose_outputs(onnx::Graph& graph, const ImportOptions& options) {
  std::vector<std::string> spreads{options.std, options.variance, options.log_variance};
  std::erase(spreads, "");
  if (spreads.size() > 1)
    throw InputError("give only one of {}, {} and {}", option("std"), option("variance"), option("log-variance"));
  std::vector<Port> rest = graph.outputs;
  if (spreads.empty() && options.mean != "std" && rest.size() > 1 && has_port(rest, "std")) spreads = {"std"};
  std::erase_if(rest, [&](const Port& port) { return std::ranges::count(spreads, port.name) > 0; });
  // An unnamed output may be a spread, and leaving that out would change the geometry without a word.
  if (options.mean.empty() && rest.size() != 1 && (spreads.empty() || !has_port(rest, "mean"))) {
    throw InputError("the outputs are {}; name the mean with {}, and a spread with {}, {} or {}",
                     names_of(graph.outputs), option("mean"), option("std"), option("variance"),
                     option("log-variance"));
  }
  const std::string mean = !options.mean.empty() ? options.mean : rest.size() == 1 ? rest[0].name : "mean";
  std::vector<Port> chosen{find_port(graph.outputs, mean, "output")};
  if (!spreads.empty()) chosen.push_back(find_port(graph.outputs, spreads[0], "output"));
  graph.outputs = chosen;
}

Port choose_latent(const std::vector<Port>& inputs, const ImportOptions& options) {
  for (const auto& [name, values] : options.fix) find_port(inputs, name, "input");
  std::vector<Port> free = inputs;
  std::erase_if(free, [&](const Port& port) { return options.fix.contains(port.name); });
  if (!options.latent.empty()) return find_port(free, options.latent, "free input");
  if (free.size() == 1) return free[0];
  if (has_port(free, "z")) return find_port(free, "z", "input");
  throw InputError("the inputs are {}; name the code with {}, and give each other with {}", names_of(inputs),
                   option("latent"), option("fix", "NAME=VALUES"));
}

/// The port for `z`, and the nodes that turn it into the model's own input.
Port feed_latent(onnx::Writer& writer, const Port& latent, Index dim) {
  Shape shape = latent.shape.value_or(Shape{-1, -1});
  if (shape.empty()) shape = {1};
  const bool batched = shape.size() > 1;
  const auto free = std::find(shape.begin() + (batched ? 1 : 0), shape.end(), -1);
  if (free != shape.end()) {
    if (dim == 0 || std::count(free, shape.end(), -1) > 1) {
      throw InputError("input '{}' has no fixed size; give {}, or export with only the batch axis free", latent.name,
                       option("codes"));
    }
    *free = 1;
    const Index others = element_count(std::span(shape).subspan(batched ? 1 : 0));
    if (dim % others != 0) {
      throw InputError("input '{}' takes a multiple of {} values, but a code has {}; give this decoder's codes",
                       latent.name, others, dim);
    }
    *free = dim / others;
  }
  Port z{"z", onnx::Type::float32,
         Shape{batched ? shape[0] : 1, element_count(std::span(shape).subspan(batched ? 1 : 0))}};
  if (batched) shape[0] = -1;
  writer.cast(writer.node("Reshape", {"z", writer.integers(shape)}), latent.type);
  writer.finish(latent.name);
  return z;
}

void feed_fixed(onnx::Writer& writer, const Port& port, const std::vector<double>& given, Index batch) {
  Shape shape = port.shape.value_or(Shape{batch, -1});
  const bool batched = !shape.empty() && shape[0] == batch;
  if (batched) shape[0] = 1;
  std::ranges::replace(shape, -1, std::ssize(given));
  const Index size = element_count(shape);
  if (std::ssize(given) != size && given.size() != 1) {
    throw InputError("input '{}' takes {} value(s) for each row, but {} gives {}", port.name, size, option("fix"),
                     given.size());
  }
  if (size > Index{1} << 24)
    throw InputError("input '{}' is past the limit of 2^24 values; make it a weight", port.name);
  std::vector<float> values(given.begin(), given.end());
  values.resize(size, values[0]);
  std::string value = writer.reals(shape, values);
  if (batched) {
    const std::string rows = writer.node("Gather", {writer.node("Shape", {"z"}), writer.integers({0})});

    const std::string rest = writer.integers(Shape(shape.begin() + 1, shape.end()));
    value = writer.node("Expand", {value, writer.node("Concat", {rows, rest}, {onnx::attribute("axis", 0)})});
  }
  writer.cast(value, port.type);
  writer.finish(port.name);
}

void add_link(onnx::Writer& writer, const std::string& logits, Likelihood likelihood) {
  if (likelihood == Likelihood::categorical) {
    writer.node("Softmax", {logits}, {onnx::attribute("axis", -1)});
  } else {
    writer.node(likelihood == Likelihood::bernoulli ? "Sigmoid" : "Exp", {logits});
  }
}

void adapt(onnx::Model& model, const ImportOptions& options) {
  onnx::Graph& graph = model.graph;
  choose_outputs(graph, options);
  Port latent = choose_latent(graph.inputs, options);
  onnx::prune(graph);
  if (!has_port(graph.inputs, latent.name)) {
    throw InputError("the outputs do not depend on '{}'; name the code with {}", latent.name, option("latent"));
  }
  const std::vector<Port> inputs = graph.inputs;
  const Index latent_index = std::ranges::find(inputs, latent.name, &Port::name) - inputs.begin();
  onnx::Writer writer(model);
  for (const std::string name : {"z", "mean", "std"}) onnx::rename(graph, name, writer.fresh() + "/" + name);

  const Port z = feed_latent(writer, graph.inputs[latent_index], options.dim);
  const Index batch = z.shape.value_or(Shape{-1})[0];
  for (Index i = 0; i < std::ssize(inputs); ++i) {
    if (i == latent_index) continue;
    const auto given = options.fix.find(inputs[i].name);
    if (given == options.fix.end() || given->second.empty()) {
      throw InputError("input '{}' has no value; give one with {}", inputs[i].name,
                       option("fix", inputs[i].name + "=VALUES"));
    }
    feed_fixed(writer, graph.inputs[i], given->second, batch);
  }
  graph.inputs = {z};
  writer.insert(true);

  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const std::string value = writer.cast(graph.outputs[i].name, onnx::Type::float32);
    if (i == 0 && options.logits_of != Likelihood::gaussian) add_link(writer, value, options.logits_of);
    if (i == 1 && !options.variance.empty()) writer.node("Sqrt", {value});
    if (i == 1 && !options.log_variance.empty())
      writer.node("Exp", {writer.node("Mul", {value, writer.reals({}, {0.5F})})});
    graph.outputs[i].name = i == 0 ? "mean" : "std";
    graph.outputs[i].type = onnx::Type::float32;
    writer.finish(graph.outputs[i].name);
  }
  writer.insert(false);
}

}  // namespace

std::string import_decoder(const std::filesystem::path& path, const ImportOptions& options) {
  return with_place(path.string(), [&] {
    onnx::Model model = onnx::parse_model(io::read_file(path), path.parent_path());
    adapt(model, options);
    onnx::require_independent_rows(model);
    return onnx::serialize(model);
  });
}

}  // namespace geodesica

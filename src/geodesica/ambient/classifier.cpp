#include "geodesica/ambient/classifier.h"

#include <algorithm>

#include "geodesica/ambient/classifier_inputs.h"
#include "geodesica/ambient/scores.h"
#include "geodesica/core/error.h"
#include "geodesica/core/spelling.h"
#include "geodesica/io/picture.h"
#include "geodesica/net/cpu/program.h"
#include "geodesica/net/graph/ops.h"
#include "geodesica/net/onnx/classes.h"
#include "geodesica/net/onnx/lower.h"

namespace geodesica::ambient {
namespace {

using net::Value;

/// Linear interpolation between pixel centres.
Value resize(const Value& x, Index axis, Index extent) {
  const Index old = x->shape[axis];
  std::vector<net::Tap> taps;
  for (Index i = 0; i < extent; ++i) {
    const double place =
        std::clamp((static_cast<double>(i) + 0.5) * static_cast<double>(old) / static_cast<double>(extent) - 0.5, 0.0,
                   static_cast<double>(old - 1));
    const auto left = static_cast<Index>(place);
    const auto share = static_cast<float>(place - static_cast<double>(left));
    taps.insert(taps.end(), {{i, left, 1 - share}, {i, std::min(left + 1, old - 1), share}});
  }
  return net::resample(x, axis, extent, std::move(taps));
}

Value fit_input(const Value& x, const Shape& shape) {
  const auto from = io::frame_layout(x->shape);
  const auto to = io::frame_layout(shape);
  if (!from || !to || (from->channels == 3 && to->channels == 1)) {
    if (x->size == element_count(shape)) return net::reshape(x, shape);
    throw InputError("the network takes {}, but the decoder gives {}; export it for that shape", to_string(shape),
                     to_string(x->shape));
  }
  if (x->size == element_count(shape) && to->channels == 1 && from->channels == 1) return net::reshape(x, shape);
  Value image = from->channels_first ? net::transpose(net::reshape(x, {3, from->height, from->width}), {1, 2, 0})
                                     : net::reshape(x, {from->height, from->width, from->channels});
  image = net::broadcast(resize(resize(image, 1, to->width), 0, to->height), {to->height, to->width, to->channels});
  return net::reshape(to->channels_first ? net::transpose(image, {2, 0, 1}) : image, shape);
}

Value run_on(const net::Graph& graph, const Value& x) {
  return net::flatten(net::call(graph, {fit_input(x, graph.inputs.at(0)->shape)}).at(0));
}

bool gives_probabilities(const net::Graph& graph) {
  const FloatMatrix probes = score_probes(graph.inputs[0]->size);
  const FloatArray outputs = net::evaluate(graph, {probes.data()}, probes.rows())[0];
  return are_probabilities(Eigen::Map<const FloatMatrix>(outputs.values.data(), probes.rows(), graph.outputs[0]->size));
}

OnnxClassifier take_classifier(const std::string& bytes, const io::Path& folder, const io::Schema& schema) {
  onnx::Model model = onnx::parse_model(bytes, folder);
  OnnxClassifier read{.classes = onnx::keep_scores(model)};
  read.notes = feed_columns(model, schema);
  read.jumps = std::ranges::any_of(model.graph.nodes, [](const onnx::Node& node) {
    return node.op == "TreeEnsembleClassifier" || node.op == "OneHotEncoder" || node.op == "LabelEncoder";
  });
  onnx::require_independent_rows(model);
  const net::Graph graph = onnx::lower(model);
  const Index scores = graph.outputs[0]->size;
  read.notes.push_back(note_on_scores(gives_probabilities(graph), scores));
  if (const Index count = std::max<Index>(scores, 2); std::ssize(read.classes) != count) {
    read.classes.clear();
    for (Index k = 0; k < count; ++k) read.classes.push_back(std::to_string(k));
  }
  read.model = onnx::serialize(model);
  return read;
}

std::string take_network(const std::string& bytes, const io::Path& folder, const std::string& output) {
  onnx::Model model = onnx::parse_model(bytes, folder);
  model.graph.outputs.resize(std::min<size_t>(1, model.graph.outputs.size()));
  if (!output.empty()) {
    std::vector<std::string> names;
    for (const onnx::Node& node : model.graph.nodes)
      names.insert(names.end(), node.outputs.begin(), node.outputs.end());
    model.graph.outputs = {{.name = names[find_name(output, names, "output")]}};
  }
  onnx::prune(model.graph);
  if (model.graph.inputs.size() != 1)
    throw InputError("the network has {} inputs; export it with one, the data", model.graph.inputs.size());
  onnx::require_independent_rows(model);
  return onnx::serialize(model);
}

/// Calls `take` with the model's bytes and its folder.
template <class Take>
auto from_term(const io::Settings& term, std::string_view key, const Take& take) {
  const io::Path file = term.has_text(key) ? term.path(key) : io::Path();
  const std::string bytes = term.bytes(key);
  const auto call = [&] { return take(bytes, file.parent_path()); };
  return with_place(term.place(key), [&] { return file.empty() ? call() : with_place(file.string(), call); });
}

}  // namespace

std::string network_of(const io::Settings& term, std::string_view key, const std::string& output) {
  return from_term(term, key,
                   [&](const auto& bytes, const auto& folder) { return take_network(bytes, folder, output); });
}

OnnxClassifier classifier_of(const io::Settings& term, std::string_view key) {
  return from_term(term, key, [](const auto& bytes, const auto& folder) { return take_classifier(bytes, folder, {}); });
}

OnnxClassifier read_classifier(const io::Path& path, const io::Schema& schema) {
  OnnxClassifier read =
      with_place(path.string(), [&] { return take_classifier(io::read_file(path), path.parent_path(), schema); });
  for (Diagnostic& note : read.notes) note = within(path.string(), note);
  return read;
}

Value features(const std::string& model, const Value& x) { return run_on(onnx::lower(onnx::parse_model(model)), x); }

Value classify(const std::string& model, const Value& x) {
  const net::Graph graph = onnx::lower(onnx::parse_model(model));
  Value scores = run_on(graph, x);
  if (!gives_probabilities(graph))
    scores = scores->size == 1 ? net::map(net::Function::sigmoid, scores) : net::softmax(scores, {0});
  return scores->size == 1 ? net::concatenate({net::scalar(1) - scores, scores}, 0) : scores;
}

}  // namespace geodesica::ambient

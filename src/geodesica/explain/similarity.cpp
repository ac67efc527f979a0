#include "geodesica/explain/similarity.h"

#include "geodesica/core/classes.h"
#include "geodesica/core/error.h"
#include "geodesica/io/centering.h"
#include "geodesica/io/checkpoint.h"
#include "geodesica/io/numbers.h"
#include "geodesica/io/schema_files.h"
#include "geodesica/models/architecture.h"
#include "geodesica/net/graph/constants.h"
#include "geodesica/net/network.h"
#include "geodesica/net/train/layers.h"
#include "geodesica/net/train/supervision.h"

namespace geodesica {
namespace {

using namespace net;

constexpr int similarity_format = 3;
constexpr const char* similarity_manifest = "similarity.toml";
/// Half the greatest distance from the origin. Farther out, float32 cannot tell points from the ball's edge.
constexpr double max_half_radius = 3;

/// Along the last axis, which stays with extent 1.
Value last_squares(const Value& x) { return sum(x * x, {x->rank() - 1}); }

/// The points of the Poincaré ball that tangent vectors at the origin lead to.
Value into_ball(const Value& v) {
  const Value norm = map(Function::sqrt, last_squares(v) + scalar(1e-8));
  return v * (map(Function::tanh, soft_clamp(norm * scalar(0.5), max_half_radius)) / norm);
}

Value distances_between(const Value& a, const Value& b, bool hyperbolic) {
  const Value squares = last_squares(a - b) + scalar(1e-8);
  if (!hyperbolic) return flatten(map(Function::sqrt, squares));
  // 2·asinh √q
  const Value q = squares / ((scalar(1) - last_squares(a)) * (scalar(1) - last_squares(b)));
  return flatten(map(Function::log, map(Function::sqrt, q) + map(Function::sqrt, q + scalar(1))) * scalar(2));
}

/// Each class has a proxy, which its rows should lie nearest to (Movshovitz-Attias et al., 2017).
Graph proxy_objective(const Graph& encoder, Index classes, bool hyperbolic, Random& random) {
  const Index dim = encoder.outputs[0]->size;
  const Value label = input({classes});
  const Value places = reshape(free_values(classes * dim, 4), {classes, dim}) +
                       as_constant(random.normals(classes, dim) / std::sqrt(dim));
  const Value logits =
      distances_between(encoder.outputs[0], hyperbolic ? into_ball(places) : places, hyperbolic) * scalar(-2);
  return {{encoder.inputs[0], label}, {log_sum_exp(logits, {0}) - total(label * logits)}};
}

Graph triplet_objective(const Graph& encoder, bool hyperbolic) {
  const Values rows{input(encoder.inputs[0]->shape), input(encoder.inputs[0]->shape)};
  const auto from_anchor = [&](const Value& row) {
    return distances_between(encoder.outputs[0], call(encoder, {row})[0], hyperbolic);
  };
  return {{encoder.inputs[0], rows[0], rows[1]},
          {map(Function::softplus, (from_anchor(rows[0]) - from_anchor(rows[1])) * scalar(2))}};
}

}  // namespace

IndexMatrix as_triplets(const Matrix& values) {
  if (values.cols() != 3 || !(values.array() == values.array().floor() && values.array().abs() < 1e15).all()) {
    throw InputError("these are no triplets; give three row numbers a line: an anchor, one like it, and one less so");
  }
  return values.cast<Index>();
}

std::pair<Similarity, TrainingReport> Similarity::fit(const io::Data& given, const SimilarityOptions& options) {
  const io::Data data = io::centered(given);
  const IndexMatrix& triplets = options.triplets;
  const bool by_labels = triplets.size() == 0;
  const Index rows = data.rows.rows();
  if (!by_labels && (triplets.cols() != 3 || triplets.minCoeff() < 0 || triplets.maxCoeff() >= rows)) {
    throw InputError("the triplets name rows from {} to {}; give three numbers each, from 0 to {}", triplets.minCoeff(),
                     triplets.maxCoeff(), rows - 1);
  }
  const FitOptions layers{.dim = options.dim,
                          .convolutional = options.convolutional,
                          .hidden = options.hidden,
                          .training = options.training,
                          .standardize = false};
  models::validate(data, layers);
  const models::Task task(data, layers);
  const Classes classes = by_labels ? Classes(data.labels, rows, 4096) : Classes(std::vector<std::string>());
  const Index lessons = by_labels ? rows : triplets.rows();
  const TrainingOptions training = with_defaults(options.training, lessons, 128, task.size >= 256 ? 2e-3 : 8e-3, 1500);

  Random random = Random(training.seed).fork(3);
  const Value x = input({task.size});
  const models::Architecture architecture(task, task.size >= 256 ? Shape{256, 128} : Shape{128, 128});
  const Value place = linear_layer(architecture.down(task.standardize(x), silu, random), options.dim, random, 0.3);
  const Graph encoder{{x}, {options.hyperbolic ? into_ball(place) : place}};
  Supervision supervision;
  supervision.objective = by_labels ? proxy_objective(encoder, classes.count(), options.hyperbolic, random)
                                    : triplet_objective(encoder, options.hyperbolic);
  supervision.fill = [&](Index row, Random& /*draws*/, std::span<float* const> inputs) {
    for (Index i = 0; i < (by_labels ? 1 : 3); ++i) data.rows.read(by_labels ? row : triplets(row, i), inputs[i]);
    if (by_labels) classes.mark(row, inputs[1]);
  };
  supervision.identity = fmt::format("{} {} {} {}", options.hyperbolic, task.identity(),
                                     io::digest(io::as_bytes(triplets)), io::digest(io::as_bytes(classes.of_rows)));
  supervision.adam = {.clip = 2, .weight_decay = 0.05};
  supervision.tops_up = false;  // Its codes generalize from few rows, so it keeps them all.
  const TrainingReport report = supervise(supervision, lessons, training).report;
  return {
      Similarity(std::make_shared<Network>(encoder, std::vector<std::string>{"z"}), options.hyperbolic, data.schema),
      report};
}

std::string Similarity::space() const {
  return fmt::format("{}:{}", hyperbolic_ ? "poincare" : "euclidean", encoder_->graph().outputs[0]->size);
}

Matrix Similarity::encode(const io::Dataset& given, const Progress& progress) const {
  const io::Dataset data = io::centered(given, schema_);
  const Graph& graph = encoder_->graph();
  if (data.row_size() != graph.inputs[0]->size) {
    throw InputError("the rows have {} values, but the encoder takes {}; give data like that it was trained on",
                     data.row_size(), graph.inputs[0]->size);
  }
  data.require_finite();
  Matrix codes(data.rows(), graph.outputs[0]->size);
  constexpr Index block = 2048;
  for (Index first = 0; first < data.rows(); first += block) {
    const FloatMatrix rows = data.read(first, std::min(block, data.rows() - first));
    codes.middleRows(first, rows.rows()) = (*encoder_)({&rows})[0].cast<double>();
    if (progress) progress(first + rows.rows(), data.rows());
  }
  return codes;
}

void Similarity::require_output(const io::Path& folder) { io::Settings::require_output(folder, similarity_manifest); }

void Similarity::save(const io::Path& folder) const {
  io::Settings stored{{"format", similarity_format}, {"geometry", hyperbolic_ ? "poincare" : "euclidean"}};
  stored.set("encoder", io::Settings::File{".onnx", encoder_->onnx()});
  io::store_schema(stored, "columns", schema_);
  stored.save(folder, similarity_manifest);
}

Similarity Similarity::load(const io::Path& folder) {
  const io::Settings stored =
      io::Settings::open_folder(folder, similarity_manifest, similarity_format, "similarity fit");
  const bool hyperbolic = stored.choice("geometry", {"euclidean", "poincare"}) == 1;
  const std::string encoder = stored.bytes("encoder");
  const auto network = with_place(stored.place("encoder"), [&] { return std::make_shared<Network>(encoder); });
  return {network, hyperbolic, io::stored_schema(stored, "columns", network->graph().inputs[0]->size)};
}

}  // namespace geodesica

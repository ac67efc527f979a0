#include "geodesica/latent/space.h"

#include "geodesica/ambient/classifier.h"
#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/core/random.h"
#include "geodesica/geodesic/tuning.h"
#include "geodesica/io/centering.h"
#include "geodesica/latent/encode.h"
#include "geodesica/latent/running.h"
#include "geodesica/latent/space_access.h"
#include "geodesica/latent/steered_manifold.h"
#include "geodesica/net/cpu/program.h"
#include "geodesica/net/graph/ops.h"
#include "geodesica/net/onnx/lower.h"

namespace geodesica {
namespace {

/// With many latents, most of them change only the detail that a lower resolution hides, and would cost a path nothing.
/// Under this tether, a step between two codes counts about as much in the latents as in the picture.
constexpr double firm_tether = 1;

void require_matching_rows(const SpaceParts& parts, const Shape& output_shape) {
  const io::Dataset& data = parts.data;
  if (data.rows() > 0 && data.row_size() != element_count(output_shape)) {
    throw InputError("the data's rows have shape {}, but the decoder gives {}; give the data that it was trained on",
                     to_string(data.row_shape()), to_string(output_shape));
  }
  const Index count = parts.codes.rows() > 0 ? parts.codes.rows() : data.rows();
  if (data.rows() > 0 && data.rows() != count) {
    throw InputError("{} rows of data, but {} codes; give one row for each code", data.rows(), count);
  }
  if (!parts.labels.empty() && std::ssize(parts.labels) != count) {
    throw InputError("{} labels, but {} points; give one label for each", parts.labels.size(), count);
  }
  if (!parts.names.empty() && std::ssize(parts.names) != count)
    throw InputError("{} names, but {} points; give one name for each", parts.names.size(), count);
}

void require_fitting_extras(const SpaceParts& parts, Index dim, Index size) {
  if (parts.scales.size() > 0 && (parts.scales.size() != size || !(parts.scales.minCoeff() > 0)))
    throw InputError("the scales do not fit the decoder; give {} positive values", size);
  if (parts.units.size() > 0 && (parts.units.size() != size || !(parts.units.minCoeff() > 0)))
    throw InputError("the units do not fit the decoder; give {} positive values", size);
  if (!parts.schema.columns.empty() && parts.schema.width() != size)
    throw InputError("the columns stand for {} values; give the decoder's {}", parts.schema.width(), size);
  if (parts.schema.origin.size() > 0 &&
      (parts.schema.origin.size() != size || parts.likelihood != Likelihood::gaussian))
    throw InputError("the origin does not fit the decoder; fit the space again");
  const std::optional<GaussianProcess>& process = parts.process;
  if (process && (process->inducing.cols() != dim || process->factor.rows() != process->inducing.rows() ||
                  process->scales.size() != size || parts.decoders.size() > 1)) {
    throw InputError("the Gaussian process does not fit the decoder; fit the space again");
  }
}

void require_dispersion(const SpaceParts& parts, Index size) {
  const RowVector& r = parts.dispersion;
  if (parts.likelihood != Likelihood::negative_binomial) {
    if (r.size() > 0)
      throw InputError("a dispersion belongs to the negative binomial likelihood; choose that, or leave it out");
  } else if ((r.size() != 1 && r.size() != size) || !r.allFinite() || r.minCoeff() <= 0) {
    throw InputError("a negative binomial needs its r; give {} with 1 or {} positive values", option("dispersion"),
                     size);
  }
}

DataKind kind_of(const SpaceParts& parts, const latent::Decoder& decoder) {
  const auto rows = [&] {
    if (parts.data.rows() > 0) return parts.data;
    constexpr Index count = 32;
    return io::Dataset::of(decoder.means(parts.codes.rows() >= count / 4 ? spread_rows(parts.codes, count)
                                                                         : Random(0).normals(count, decoder.dim())));
  };
  if (!parts.schema.has_categories() && parts.depth == 0 && io::are_pictures(decoder.shape(), rows))
    return DataKind::picture;
  const bool counts = parts.likelihood == Likelihood::poisson || parts.likelihood == Likelihood::negative_binomial;
  return counts ? DataKind::counts : DataKind::table;
}

}  // namespace

Space SpaceAccess::assemble(SpaceParts parts, std::shared_ptr<const latent::GraphDecoder> graph,
                            std::shared_ptr<const latent::CallbackDecoder> callback,
                            std::shared_ptr<const latent::GraphDecoder> draft) {
  const auto running = std::make_shared<Space::Running>();
  running->whole = callback ? std::shared_ptr<const latent::Decoder>(callback) : graph;
  const latent::Decoder& decoder = *running->whole;
  if (parts.codes.size() > 0) require_points(parts.codes, decoder.dim(), "the codes");
  require_matching_rows(parts, decoder.shape());
  require_dispersion(parts, decoder.size());
  require_fitting_extras(parts, decoder.dim(), decoder.size());
  if (!parts.kind) parts.kind = kind_of(parts, decoder);
  running->pooling = latent::pooling_of(parts, decoder.shape());
  parts.resolution = running->pooling ? running->pooling->side() : 0;
  const bool hides_much = running->pooling && decoder.dim() > many_latents;
  parts.tether = parts.tether.value_or(hides_much ? firm_tether : default_tether);
  validate_tether(*parts.tether);
  running->measured = running->pooling ? decoder.pooled(*running->pooling) : running->whole;
  if (draft && (draft->dim() != decoder.dim() || draft->shape() != running->measured->shape()))
    throw InputError("the draft does not fit the decoder; import the space again");
  running->is_costly = draft != nullptr;
  std::tie(running->graph, running->callback, running->draft) =
      std::tuple(std::move(graph), std::move(callback), std::move(draft));
  Space space;
  space.parts_ = std::make_shared<SpaceParts>(std::move(parts));
  space.running_ = running;
  return space;
}

Space SpaceAccess::of(SpaceParts parts, std::shared_ptr<const latent::CallbackDecoder> callback) {
  using latent::GraphDecoder;
  const auto graph = callback && parts.decoders.empty() ? nullptr : std::make_shared<GraphDecoder>(parts.decoders);
  const auto draft = parts.draft.empty() ? nullptr : std::make_shared<GraphDecoder>(std::vector{parts.draft});
  return assemble(std::move(parts), graph, std::move(callback), draft);
}

Space SpaceAccess::with_parts(const Space& space, SpaceParts parts) {
  const Space::Running& own = *space.running_;
  return assemble(std::move(parts), own.graph, own.callback, own.draft);
}

Space SpaceAccess::on_backend(const Space& space, std::shared_ptr<const Backend> backend) {
  const Space::Running& own = *space.running_;
  if (!own.graph) throw InputError("another device needs a decoder that was exported; move the module itself");
  if (!own.draft) return assemble(space.parts(), own.graph->on(std::move(backend)), nullptr, nullptr);
  return assemble(space.parts(), own.graph->on(backend), nullptr, own.draft->on(backend));
}

const latent::Decoder& SpaceAccess::decoder(const Space& space) { return *space.running_->whole; }

const std::shared_ptr<const latent::GraphDecoder>& SpaceAccess::graph(const Space& space) {
  return space.running_->graph;
}

const std::shared_ptr<const latent::CallbackDecoder>& SpaceAccess::callback(const Space& space) {
  return space.running_->callback;
}

const std::optional<latent::Pooling>& SpaceAccess::pooling(const Space& space) { return space.running_->pooling; }

io::Schema SpaceAccess::schema_of_codes(const Space& space) {
  return graph(space) && graph(space)->is_identity() ? space.parts().schema : io::Schema();
}

const latent::OutputRange& SpaceAccess::output_range(const Space& space) {
  return space.running_->range.get([&] { return std::make_unique<latent::OutputRange>(latent::output_range(space)); });
}

Space::Space(SpaceParts parts) : Space(SpaceAccess::of(std::move(parts), nullptr)) {}

Index Space::dim() const { return running_->whole->dim(); }
const Shape& Space::output_shape() const { return running_->whole->shape(); }
bool Space::has_std() const { return running_->whole->has_std(); }

Diagnostics Space::notes() const {
  Diagnostics notes;
  if (running_->graph && running_->graph->rounds())
    notes.push_back({"the decoder ends by rounding its outputs; lengths are measured without that rounding"});
  if (const std::optional<latent::Pooling>& pooling = running_->pooling) {
    const auto [height, width] = pooling->axes();
    notes.push_back({fmt::format(
        "pictures of {} × {} are measured at {} × {}, in the unit of the whole picture; a resolution of 0 measures all "
        "pixels",
        pooling->from()[width], pooling->from()[height], pooling->to()[width], pooling->to()[height])});
  }
  return notes;
}

Rows Space::encode(const io::Dataset& given, const Progress& progress) const {
  return encode(io::Data{given}, progress);
}

Rows Space::encode(const io::Data& given, const Progress& progress) const {
  const io::Dataset data = io::centered(given.rows, parts_->schema);
  const std::vector<io::Covariate>& covariates = parts_->source.covariates;
  if (!covariates.empty() && given.covariates.rows() != data.rows())
    throw InputError("the encoder takes the covariate '{}'; give cells that have it in obs", covariates[0].name);
  if (data.row_size() != running_->whole->size()) {
    throw InputError("the rows have shape {}, but the decoder gives {}; give data like that it was trained on",
                     to_string(data.row_shape()), to_string(output_shape()));
  }
  if (!parts_->schema.takes_missing) data.require_finite();
  const double white = std::max(parts_->white, 1.0);
  Rows rows;
  if (parts_->encoder.empty()) {
    const Matrix starts = codes().rows() > 0 ? codes() : Random(0).normals(2048, dim());
    rows = latent::invert(*running_->whole, white, data, starts, parts_->scales, progress);
  } else {
    net::Graph decoder = running_->graph->smooth_mean();
    decoder.outputs[0] = decoder.outputs[0] * net::scalar(white);
    const auto encoder = [&] { return onnx::lower(onnx::parse_model(parts_->encoder)); };
    rows = latent::encode(with_place("the encoder", encoder), decoder, data, progress, parts_->depth > 0,
                          covariates.empty() ? FloatMatrix() : given.covariates);
  }
  const double limit = SpaceAccess::output_range(*this).diameter();
  for (Index i = 0; i < data.rows(); ++i) {
    if (rows.errors[i] > limit && covariates.empty() && rows.status[i] != Status::not_finite)
      rows.status[i] = Status::out_of_range;
  }
  return rows;
}

Space Space::of_points(Matrix points, std::vector<std::string> labels) {
  const Shape shape{-1, points.cols()};
  const onnx::Graph identity{.nodes = {{"Identity", {"z"}, {"mean"}}},
                             .inputs = {{.name = "z", .shape = shape}},
                             .outputs = {{.name = "mean", .shape = shape}}};
  return Space({{onnx::serialize({identity, 18, 8})}, std::move(points), std::move(labels)});
}

Space Space::with_tether(double tether) const {
  validate_tether(tether);
  Space space = *this;
  const auto parts = std::make_shared<SpaceParts>(*parts_);
  parts->tether = tether;
  space.parts_ = parts;
  return space;
}

Space Space::with_schema(io::Schema schema) const {
  SpaceParts parts = *parts_;
  schema.origin = parts.schema.origin;
  parts.schema = std::move(schema);
  return SpaceAccess::with_parts(*this, std::move(parts));
}

const std::vector<std::string>& latent_names() {
  static const std::vector<std::string> names{"flat", "hyperbolic", "sphere"};
  return names;
}

Matrix Space::sample_prior(Index count, std::uint64_t seed) const {
  require_sample_count(count, dim());
  Matrix points = Random(seed).normals(count, dim());
  for (Index i = 0; i < count && parts_->latent != Latent::flat; ++i) {
    const double norm = points.row(i).norm();
    points.row(i) *= (parts_->latent == Latent::sphere ? 1 : std::tanh(norm / 2)) / norm;
  }
  return points;
}

FloatArray Space::decode(ConstMatrixView points) const {
  require_points(points, dim(), "the points");
  Shape shape = output_shape();
  shape.insert(shape.begin(), points.rows());
  FloatArray frames{shape, std::vector<float>(element_count(shape))};
  running_->whole->decode(points, frames.values.data());
  if (parts_->schema.origin.size() > 0)
    FloatMatrix::Map(frames.values.data(), points.rows(), parts_->schema.origin.size()) =
        parts_->schema.restored(as_rows(frames)).cast<float>();
  return frames;
}

Matrix Space::decode_exactly(ConstMatrixView points) const {
  require_points(points, dim(), "the points");
  static_cast<void>(element_count(Shape{points.rows(), running_->whole->size()}));
  return parts_->schema.restored(running_->whole->means(points));
}

Matrix Space::classify(const std::filesystem::path& classifier, ConstMatrixView points, Diagnostics* notes) const {
  require_points(points, dim(), "the points");
  const io::Schema& schema = parts_->schema;
  const ambient::OnnxClassifier read = ambient::read_classifier(classifier, schema);
  if (notes != nullptr) *notes = read.notes;
  const net::Value x = net::input(output_shape());
  const net::Value classes = with_place(classifier.string(), [&] { return ambient::classify(read.model, x); });
  const auto program = net::compile({x}, {{classes}});
  const net::Runner runner(*program, points.rows());
  FloatMatrix probabilities(points.rows(), classes->size);
  const Index block = std::max<Index>((Index{1} << 22) / x->size, 1);
  for (Index first = 0; first < points.rows(); first += block) {
    Matrix means = decode_exactly(points.middleRows(first, std::min(block, points.rows() - first)));
    if (read.jumps && schema.has_categories()) means = schema.values_of(schema.cells_of(means));
    runner.run({FloatMatrix(means.cast<float>()).data()}, {probabilities.row(first).data()}, means.rows());
  }
  return probabilities.cast<double>();
}

// A metric that was fitted to whole pictures is measured on those.
std::shared_ptr<const MetricManifold> Space::manifold(const AmbientMetric& metric) const {
  const Running& own = *running_;
  const bool pools = own.pooling && metric.fitted().integer("size", 0, max_elements, 0) != own.whole->size();
  if (pools) return latent::steered_manifold({parts_, own.whole, own.measured, own.pooling->unit(), own.draft}, metric);
  return latent::steered_manifold({parts_, own.whole, own.whole, 1, own.pooling ? nullptr : own.draft}, metric);
}

}  // namespace geodesica

#include "geodesica/latent/space.h"

#include "geodesica/ambient/classifier.h"
#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/core/random.h"
#include "geodesica/latent/adapt.h"
#include "geodesica/latent/encode.h"
#include "geodesica/latent/output_range.h"
#include "geodesica/latent/rounding.h"
#include "geodesica/latent/space_access.h"
#include "geodesica/latent/space_metric.h"
#include "geodesica/latent/spread.h"
#include "geodesica/latent/steered_manifold.h"
#include "geodesica/net/cpu/program.h"
#include "geodesica/net/graph/differentiate.h"
#include "geodesica/net/graph/ops.h"
#include "geodesica/net/onnx/lower.h"

namespace geodesica {
namespace {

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
    throw InputError("a negative binomial needs its r; give --dispersion with 1 or {} positive values", size);
  }
}

}  // namespace

struct Space::Networks {
  [[nodiscard]] FloatArray run(const net::Value& output, ConstMatrixView points) const {
    require_points(points, decoders[0].inputs[0]->size, "the points");
    const FloatMatrix inputs = points.cast<float>();
    return std::move(net::evaluate({decoders[0].inputs, {output}}, {inputs.data()}, points.rows())[0]);
  }

  /// The mean of the decoders' means, without final rounding.
  [[nodiscard]] net::Graph smooth_mean() const {
    net::Value sum;
    for (const net::Graph& decoder : decoders) net::accumulate(sum, decoder.outputs[0]);
    return {decoders[0].inputs, {sum * net::scalar(1 / static_cast<double>(decoders.size()))}};
  }

  std::vector<net::Graph> decoders;  ///< They share their input, and have no final rounding.
  net::Value mean;                   ///< With it.
  bool rounds = false;
  std::shared_ptr<const Backend> backend = cpu_backend();
  Lazy<Backend::Function> decode;
  Lazy<Backend::Function> pull;
  Lazy<latent::OutputRange> range;
};

Space SpaceAccess::on_backend(Space space, std::shared_ptr<const Backend> backend) {
  const Space::Networks& own = *space.networks_;
  const auto moved = std::make_shared<Space::Networks>();
  std::tie(moved->decoders, moved->mean, moved->rounds) = std::tie(own.decoders, own.mean, own.rounds);
  moved->backend = std::move(backend);
  space.networks_ = moved;
  return space;
}

io::Schema SpaceAccess::schema_of_codes(const Space& space) {
  return latent::is_identity(space.networks_->decoders) ? space.parts().schema : io::Schema();
}

Matrix SpaceAccess::pull(const Space& space, const Matrix& points, const FloatMatrix& cotangents) {
  const Space::Networks& networks = *space.networks_;
  require_points(points, space.dim(), "the points");
  if (cotangents.rows() != points.rows() || cotangents.cols() != networks.mean->size)
    throw InputError("the gradient has another shape than the outputs; give one row of it for each point");
  const Backend::Function& function = networks.pull.get([&] {
    const net::Value& z = networks.decoders[0].inputs[0];
    const net::Value cotangent = net::input(networks.mean->shape);
    const net::Value gradient = net::vjp(networks.smooth_mean(), {cotangent})[0];
    return std::make_unique<Backend::Function>(networks.backend->compile({{z, cotangent}, {gradient}}));
  });
  FloatMatrix gradients(points.rows(), points.cols());
  function({FloatMatrix(points.cast<float>()).data(), cotangents.data()}, gradients.data(), points.rows());
  return gradients.cast<double>();
}

const latent::OutputRange& SpaceAccess::output_range(const Space& space) {
  return space.networks_->range.get([&] {
    net::Graph decoder = space.networks_->decoders[0];
    decoder.outputs[0] = space.networks_->mean;
    return std::make_unique<latent::OutputRange>(latent::output_range(space, decoder));
  });
}

Space::Space(SpaceParts parts) : parts_(std::make_shared<SpaceParts>(std::move(parts))) {
  if (parts_->decoders.empty()) throw InputError("the space has no decoder; give one");
  const auto networks = std::make_shared<Networks>();
  networks_ = networks;
  for (const std::string& model : parts_->decoders) {
    net::Graph decoder = onnx::lower(onnx::parse_model(model));
    if (!networks_->decoders.empty()) {
      if (decoder.inputs[0]->size != dim() || decoder.outputs[0]->shape != output_shape()) {
        throw InputError("decoder {} maps {} to {}, unlike the first; give an ensemble one latent and one data space",
                         networks_->decoders.size() + 1, to_string(decoder.inputs[0]->shape),
                         to_string(decoder.outputs[0]->shape));
      }
      decoder = {networks_->decoders[0].inputs, net::call(decoder, networks_->decoders[0].inputs)};
    }
    if (decoder.outputs.size() > 1 && decoder.outputs[1]->size != decoder.outputs[0]->size) {
      with_place("the standard deviation",
                 [&] { return net::broadcast(decoder.outputs[1], decoder.outputs[0]->shape); });
    }
    net::accumulate(networks->mean, decoder.outputs[0] * net::scalar(1 / static_cast<double>(parts_->decoders.size())));
    const net::Value rounded = std::exchange(decoder.outputs[0], latent::without_final_rounding(decoder.outputs[0]));
    networks->rounds = networks->rounds || rounded != decoder.outputs[0];
    networks->decoders.push_back(decoder);
  }
  if (codes().size() > 0) require_points(codes(), dim(), "the codes");
  validate_tether(parts_->tether);
  require_matching_rows(*parts_, output_shape());
  require_dispersion(*parts_, networks_->mean->size);
  require_fitting_extras(*parts_, dim(), networks_->mean->size);
}

Index Space::dim() const { return networks_->decoders[0].inputs[0]->size; }
const Shape& Space::output_shape() const { return networks_->decoders[0].outputs[0]->shape; }
bool Space::has_std() const { return networks_->decoders[0].outputs.size() > 1; }

std::vector<std::string> Space::notes() const {
  if (!networks_->rounds) return {};
  return {"the decoder ends by rounding its outputs; lengths are measured without that rounding"};
}

Space Space::complete(SpaceParts parts, bool fits_std, std::uint64_t seed, const Progress& progress) {
  if (parts.data.rows() == 0) return Space(std::move(parts));
  with_place("the data", [&] { parts.data.require_finite(); });
  if (parts.codes.rows() == 0) parts.codes = Space(parts).encode(parts.data, progress).values;
  if (fits_std && parts.likelihood == Likelihood::gaussian) {
    static_cast<void>(Space(parts));  // Refuses parts that do not fit each other, before anything is fitted to them.
    for (std::string& decoder : parts.decoders)
      decoder = latent::with_fitted_std(decoder, parts.codes, parts.data, seed);
  }
  return Space(std::move(parts));
}

Rows Space::encode(const io::Dataset& data, const Progress& progress) const {
  if (data.row_size() != networks_->mean->size) {
    throw InputError("the rows have shape {}, but the decoder gives {}; give data like that it was trained on",
                     to_string(data.row_shape()), to_string(output_shape()));
  }
  if (!parts_->schema.takes_missing) data.require_finite();
  net::Graph decoder{networks_->decoders[0].inputs, {latent::without_final_rounding(networks_->mean)}};
  if (parts_->white > 1) decoder.outputs[0] = decoder.outputs[0] * net::scalar(parts_->white);
  const auto encoder = [&] { return onnx::lower(onnx::parse_model(parts_->encoder)); };
  Rows rows = parts_->encoder.empty()
                  ? latent::invert(decoder, data, codes().rows() > 0 ? codes() : Random(0).normals(2048, dim()),
                                   parts_->scales, progress)
                  : latent::encode(with_place("the encoder", encoder), decoder, data, progress, parts_->depth > 0);
  const double limit = SpaceAccess::output_range(*this).diameter();
  for (Index i = 0; i < data.rows(); ++i) {
    if (rows.errors[i] > limit && rows.status[i] != Status::not_finite) rows.status[i] = Status::out_of_range;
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
  parts.schema = std::move(schema);
  return Space(std::move(parts));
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
  const Backend::Function& function = networks_->decode.get([&] {
    return std::make_unique<Backend::Function>(
        networks_->backend->compile({networks_->decoders[0].inputs, {networks_->mean}}));
  });
  Shape shape = output_shape();
  shape.insert(shape.begin(), points.rows());
  FloatArray frames{shape, std::vector<float>(element_count(shape))};
  function({FloatMatrix(points.cast<float>()).data()}, frames.values.data(), points.rows());
  return frames;
}

Matrix Space::classify(const std::filesystem::path& classifier, ConstMatrixView points) const {
  const std::string model = ambient::read_classifier(classifier);
  return as_rows(
             networks_->run(with_place(classifier.string(), [&] { return ambient::classify(model, networks_->mean); }),
                            points))
      .cast<double>();
}

AmbientMetric Space::fit_metric(const io::Settings& recipe, std::uint64_t seed) const {
  const auto decode_codes = [&](const std::vector<Index>& rows) -> FloatMatrix {
    return as_rows(decode(codes()(rows, Eigen::all)));
  };
  Examples examples{output_shape(), dim(),        parts_->data,   parts_->labels,
                    codes().rows(), decode_codes, parts_->schema, parts_->units};
  examples.adapt = [&](io::Data& data) { return latent::adapt(data, *this); };
  if (has_std()) {
    examples.noise = [&]() -> FloatMatrix {
      const net::Value& std = networks_->decoders[0].outputs[1];
      return as_rows(networks_->run(std->size == networks_->mean->size ? std : net::broadcast(std, output_shape()),
                                    codes().rows() > 0 ? spread_rows(codes(), 3) : sample_prior(3)));
    };
  }
  // A table's points have more digits than a decoder gives.
  if (latent::is_identity(networks_->decoders) && examples.data.rows() == 0 && codes().rows() > 0) {
    examples.data = io::Dataset::of_doubles(to_array(codes()));
    examples.codes = 0;
  }
  return AmbientMetric::fit(recipe, examples, seed);
}

std::shared_ptr<const MetricManifold> Space::manifold(const AmbientMetric& metric) const {
  const auto pull_back = [space = *this](const AmbientMetric& ambient, bool mean_only) {
    const Networks& networks = *space.networks_;
    if (!mean_only) return latent::space_metric(networks.decoders, space.parts(), ambient, networks.backend);
    SpaceParts certain = space.parts();
    certain.process.reset();
    return latent::space_metric({networks.smooth_mean()}, certain, ambient, networks.backend);
  };
  return latent::steered_manifold({output_shape(), has_std() || parts_->process, pull_back}, metric, codes(),
                                  parts_->tether);
}

}  // namespace geodesica

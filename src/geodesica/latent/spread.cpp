#include "geodesica/latent/spread.h"

#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/core/random.h"
#include "geodesica/fitting/balls.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/fitting/pca.h"
#include "geodesica/fitting/rbf.h"
#include "geodesica/latent/graph_decoder.h"
#include "geodesica/net/cpu/program.h"
#include "geodesica/net/graph/constants.h"
#include "geodesica/net/graph/ops.h"
#include "geodesica/net/onnx/writer.h"

namespace geodesica::latent {
namespace {

using net::as_constant;

/// The balls of that many codes cost about as much as a layer of 256 × 128 weights.
constexpr Index covered_codes = 2560;
/// The regions that have a noise level of their own.
constexpr Index most_regions = 16;
/// The wall's height for a unit of remoteness, in radii of a ball. A path pays only to climb it, and can then cross a
/// gap at one height, so a low wall is no bar. A steeper one takes more passes.
constexpr double steepness = 30;
/// With fewer components, a shape and its near twin, such as a J upside down, fall into the same balls.
constexpr Index place_axes = 32;
/// Their spread, as a share of the codes'.
constexpr double axes_share = 0.5;

/// From a code and its decoded mean to the space in which the balls lie: the code beside the mean's principal
/// components. A VAE squeezes the gaps in its data shut, so balls on the codes alone would reach across them.
net::Graph places(const Shape& shape, const Matrix& codes, const FloatMatrix& decoded, const RowVector& noise,
                  std::uint64_t seed) {
  const RowVector inverse = noise.cwiseInverse();
  const fitting::PrincipalComponents components =
      fitting::principal_components(io::Dataset::of(decoded * inverse.cast<float>().asDiagonal()),
                                    std::min<Index>(place_axes, noise.size()), seed, 3);
  const double code_variance = fitting::column_moments(io::Dataset::of(codes.cast<float>())).variance.sum();
  const Matrix axes = axes_share * std::sqrt(code_variance / (components.variances.sum() + 1e-30)) * components.axes *
                      inverse.asDiagonal();
  const net::Values inputs{net::input({codes.cols()}), net::input(shape)};
  const net::Value centered =
      net::flatten(inputs[1]) - as_constant(components.mean.cwiseProduct(noise), {noise.size()});
  return {inputs, {net::concatenate({inputs[0], net::dense(centered, as_constant(axes), true)}, 0)}};
}

/// A smooth function of the place, whose square is about the `squares` of the `points` around it.
net::Value noise_level(const net::Value& place, const Matrix& points, const Vector& squares, std::uint64_t seed) {
  const fitting::Bumps regions = fitting::cover(points, std::clamp<Index>(points.rows() / 100, 1, most_regions), seed);
  // Kernels with heavy tails: between Gaussians of unequal widths, the level would change in a thin cliff.
  const auto shares_at = [&](const net::Value& at) {
    return net::softmax(net::map(net::Function::log, net::scalar(1) - regions.logs(at)) * net::scalar(-4), {0});
  };
  const net::Value x = net::input({points.cols()});
  const FloatMatrix inputs = points.cast<float>();
  const FloatArray found = net::evaluate({{x}, {shares_at(x)}}, {inputs.data()}, points.rows())[0];
  const Matrix shares = as_rows(found).cast<double>();
  // Each region has one more point of the usual noise, so that an empty one has a level too.
  const RowVector levels = ((squares.transpose() * shares).array() + 1) / (shares.colwise().sum().array() + 1);
  return net::total(shares_at(place) * net::as_values(levels.cwiseSqrt()));
}

/// 0 among the points. Away from them it rises as their remoteness does, with a rounded start.
net::Value wall(const net::Value& place, const Matrix& points, Index latents) {
  const fitting::Balls balls = fitting::cover_by_balls(points, covered_codes);
  const double edge = balls.edge_of(points, latents);
  const net::Value past = net::map(net::Function::relu, balls.remoteness(place) - net::scalar(edge));
  return past * (past / (past + net::scalar(1)));
}

/// How far the output moves across the radius of a usual ball.
double ball_length(const Matrix& points, const FloatMatrix& decoded, const Eigen::RowVectorXf& weight) {
  const std::vector<Index> sample = thin_out(index_range(0, points.rows()), covered_codes);
  const std::vector<Index> some = thin_out(sample, 256);
  const IndexMatrix near =
      fitting::nearest(points(some, Eigen::all), points(sample, Eigen::all), fitting::ball_neighbors + 1).indices;
  Vector squares(some.size());
  for (Index k = 0; k < squares.size(); ++k)
    squares[k] =
        (decoded.row(some[k]) - decoded.row(sample[near(k, Eigen::last)])).cwiseAbs2().cwiseQuotient(weight).sum();
  return std::sqrt(median(squares) > 0 ? median(squares) : squares.mean());
}

}  // namespace

net::Graph fit_std(const Decoder& decoder, const Matrix& all_codes, const io::Dataset& data,
                   const std::optional<Pooling>& pooling, std::uint64_t seed, const RowVector& units) {
  const Index size = decoder.size();
  const std::vector<Index> rows =
      Random(seed).choose(std::clamp<Index>((Index{1} << 22) / size, 512, 16384), data.rows());
  const Matrix codes = all_codes(rows, Eigen::all);
  const FloatMatrix inputs = codes.cast<float>();
  const FloatMatrix decoded = decoder.means(codes);

  const FloatMatrix squares =
      ((pooling ? (*pooling)(data, rows).read(0, codes.rows()) : data.read(rows)) - decoded).cwiseAbs2();
  // A value that is reconstructed almost exactly, such as a pixel that is always black, keeps some noise.
  const RowVector variances = fitting::column_moments(io::Dataset::of(decoded)).variance;
  Eigen::RowVectorXf usual = (fitting::column_moments(io::Dataset::of(squares)).mean + 1e-4 * variances).cast<float>();
  const Eigen::RowVectorXf weight = (units.size() > 0 ? units : RowVector::Ones(size)).cwiseAbs2().cast<float>();
  const float least = size >= 64 ? 1e-3F * static_cast<float>(median(usual.cwiseQuotient(weight).cast<double>())) : 0;
  usual = (usual + least * weight).array() + 1e-24F;
  const Vector relative = (squares * usual.cwiseInverse().transpose()).cast<double>() / static_cast<double>(size);
  const RowVector noise = usual.cast<double>().cwiseSqrt();

  const net::Graph place = places(decoder.shape(), codes, decoded, noise, seed);
  const Matrix points = as_rows(net::evaluate(place, {inputs.data(), decoded.data()}, inputs.rows())[0]).cast<double>();
  // Where the decoder is flat, the noise itself sets the scale.
  const double reach = ball_length(points, decoded, weight) / std::sqrt(usual.cwiseQuotient(weight).sum());
  const net::Value level =
      noise_level(place.outputs[0], points, relative.array() + 0.01, seed) +
      wall(place.outputs[0], points, codes.cols()) * net::scalar(steepness * (reach > 0 ? reach : 1));
  return {place.inputs, {net::reshape(level * as_constant(noise, {size}), decoder.shape())}};
}

net::Graph at_full_size(const net::Graph& std, const std::optional<Pooling>& pooling) {
  if (!pooling) return std;
  const net::Values inputs{std.inputs[0], net::input(pooling->from())};
  return {inputs, {pooling->enlarge(net::call(std, {inputs[0], (*pooling)(inputs[1])})[0])}};
}

std::string with_std(const std::string& model, const net::Graph& std) {
  onnx::Model parsed = onnx::parse_model(model);
  onnx::Writer(parsed).add_outputs(std, {"z", "mean"}, {"std"});
  return onnx::serialize(parsed);
}

std::optional<net::Graph> add_stds(SpaceParts& parts, const io::Dataset& data, std::uint64_t seed) {
  std::optional<net::Graph> std;
  for (std::string& model : parts.decoders) {
    const GraphDecoder member(std::vector{model});
    if (member.has_std()) continue;
    const std::optional<Pooling> pooling = pooling_of(parts, member.shape());
    std = pooling ? fit_std(*member.shrunk(*pooling), parts.codes, data, pooling, seed)
                  : fit_std(member, parts.codes, data, pooling, seed, parts.units);
    model = with_std(model, at_full_size(*std, pooling));
  }
  return std;
}

}  // namespace geodesica::latent

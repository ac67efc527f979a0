#include "geodesica/latent/spread.h"

#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/core/random.h"
#include "geodesica/fitting/pca.h"
#include "geodesica/fitting/products.h"
#include "geodesica/fitting/rbf.h"
#include "geodesica/net/cpu/program.h"
#include "geodesica/net/graph/constants.h"
#include "geodesica/net/graph/ops.h"
#include "geodesica/net/onnx/lower.h"
#include "geodesica/net/onnx/writer.h"

namespace geodesica::latent {
namespace {

using net::as_constant;

constexpr Index max_bumps = 100;
constexpr int rounds = 8;
/// Far from the codes, σ is this many times its usual size.
constexpr float wall = 1000;

/// Of a bump, as a multiple of its cluster's spread.
constexpr double breadth = 1.25;

/// From a code and its decoded mean to the space in which the bumps lie: the code beside the mean's principal
/// components. A VAE squeezes the gaps in its data shut, so bumps on the codes alone would reach across them.
net::Graph places(const net::Graph& mean, const Matrix& codes, const FloatMatrix& decoded, const RowVector& noise,
                  std::uint64_t seed) {
  const RowVector inverse = noise.cwiseInverse();
  const fitting::PrincipalComponents components = fitting::principal_components(
      io::Dataset::of(decoded * inverse.cast<float>().asDiagonal()), std::min<Index>(8, noise.size()), seed, 3);
  const double code_variance = fitting::column_moments(io::Dataset::of(codes.cast<float>())).variance.sum();
  const Matrix axes =
      2 * std::sqrt(code_variance / (components.variances.sum() + 1e-30)) * components.axes * inverse.asDiagonal();
  const net::Values inputs{net::input({codes.cols()}), net::input(mean.outputs[0]->shape)};
  const net::Value centered =
      net::flatten(inputs[1]) - as_constant(components.mean.cwiseProduct(noise), {noise.size()});
  return {inputs, {net::concatenate({inputs[0], net::dense(centered, as_constant(axes), true)}, 0)}};
}

/// The weights W ≥ 0, (bumps, columns), under which squares of about 1 are most likely if their precision is
/// features·W. These are the steps of expectation maximization.
FloatMatrix fit_precision(const FloatMatrix& features, const Vector& even, const FloatMatrix& squares) {
  const FloatMatrix transposed = features.transpose();
  const FloatMatrix evidence = fitting::times(transposed, squares);
  FloatMatrix weights = even.cast<float>().replicate(1, squares.cols());
  for (int round = 0; round < rounds; ++round) {
    const FloatMatrix variances = (fitting::times(features, weights).array() + 1 / (wall * wall)).inverse();
    weights.array() *= fitting::times(transposed, variances).array() / (evidence.array() + 1e-30F);
  }
  return weights;
}

}  // namespace

std::string with_fitted_std(const std::string& decoder, const Matrix& all_codes, const io::Dataset& data,
                            std::uint64_t seed, const RowVector& units) {
  onnx::Model model = onnx::parse_model(decoder);
  if (model.graph.outputs.size() > 1) return decoder;
  const net::Graph mean = onnx::lower(model);
  const Index size = data.row_size();
  const std::vector<Index> rows =
      Random(seed).choose(std::clamp<Index>((Index{1} << 22) / size, 512, 16384), data.rows());
  const Matrix codes = all_codes(rows, Eigen::all);
  const FloatMatrix inputs = codes.cast<float>();
  const FloatMatrix decoded = as_rows(net::evaluate(mean, {inputs.data()}, inputs.rows())[0]);

  FloatMatrix squares = (data.read(rows) - decoded).cwiseAbs2();
  // A value that is reconstructed almost exactly, such as a pixel that is always black, keeps some noise.
  const RowVector variances = fitting::column_moments(io::Dataset::of(decoded)).variance;
  Eigen::RowVectorXf usual = (fitting::column_moments(io::Dataset::of(squares)).mean + 1e-4 * variances).cast<float>();
  const Eigen::RowVectorXf weight = (units.size() > 0 ? units : RowVector::Ones(size)).cwiseAbs2().cast<float>();
  const float least = size >= 64 ? 1e-3F * static_cast<float>(median(usual.cwiseQuotient(weight).cast<double>())) : 0;
  usual = (usual + least * weight).array() + 1e-24F;
  squares = (squares * usual.cwiseInverse().asDiagonal()).array() + 0.1F;
  const RowVector noise = usual.cast<double>().cwiseSqrt();

  const net::Graph place = places(mean, codes, decoded, noise, seed);
  const Matrix points = as_rows(net::evaluate(place, {inputs.data(), decoded.data()}, inputs.rows())[0]).cast<double>();
  const fitting::Bumps bumps =
      fitting::cover(points, std::clamp<Index>(points.rows() / 12, 1, max_bumps), seed, breadth);
  const Matrix features = bumps.at(points);
  Vector even = fitting::fit_to_one(features);
  even = even.cwiseMax(0.2 * even.mean());
  // The tails of the bumps would let paths cut corners, so the precision falls faster once their sum h is less than at
  // nearly any code.
  const Eigen::ArrayXd heights = features * even;
  const double edge = quantile(heights, 0.02) / 2;
  const Vector gates = heights.square() / (heights.square() + edge * edge);
  const Matrix weights = fit_precision((gates.asDiagonal() * features).cast<float>(), even, squares).cast<double>();

  const net::Value phi = net::map(net::Function::exp, bumps.logs(place.outputs[0]));
  const net::Value square = net::power(net::dense(phi, as_constant(even)), net::scalar(2));
  const net::Value precision = net::dense(phi * (square / (square + net::scalar(edge * edge))), as_constant(weights),
                                          false, net::filled({size}, 1 / (wall * wall)));
  const net::Value std = net::map(net::Function::reciprocal_sqrt, precision) * as_constant(noise, {size});
  onnx::Writer(model).add_outputs({place.inputs, {net::reshape(std, mean.outputs[0]->shape)}}, {"z", "mean"}, {"std"});
  return onnx::serialize(model);
}

}  // namespace geodesica::latent

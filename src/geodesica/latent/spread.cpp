#include "geodesica/latent/spread.h"

#include "geodesica/core/quantile.h"
#include "geodesica/core/random.h"
#include "geodesica/fitting/products.h"
#include "geodesica/fitting/rbf.h"
#include "geodesica/net/onnx/lower.h"
#include "geodesica/net/onnx/writer.h"
#include "geodesica/net/ops.h"
#include "geodesica/net/program.h"

namespace geodesica::latent {
namespace {

constexpr Index max_bumps = 100;
constexpr int rounds = 8;
/// Far from the codes, σ is this many times its usual size.
constexpr float wall = 1000;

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

std::string with_fitted_std(const std::string& decoder, const Matrix& all_codes, const io::Dataset& data, std::uint64_t seed) {
onnx::Model model = onnx::parse_model(decoder);
if (model.graph.outputs.size() > 1) return decoder;
  const Index size = data.row_size();
  Random random(seed);
  std::vector<Index> rows = random.shuffled(index_range(0, data.rows()));
  rows.resize(std::min<Index>(data.rows(), 16384));
  const Matrix codes = all_codes(rows, Eigen::all);
  const fitting::Bumps bumps = fitting::cover(codes, std::clamp<Index>(codes.rows() / 12, 1, max_bumps), seed, 1.5);
  const Matrix features = bumps.at(codes);
  Vector even = fitting::fit_to_one(features);
  even = even.cwiseMax(0.2 * even.mean());

  const Index count = std::min<Index>(codes.rows(), std::max<Index>(512, (Index{1} << 22) / size));
  const FloatMatrix inputs = codes.topRows(count).cast<float>();
  FloatMatrix squares = data.read(std::span(rows).first(count));
  const Eigen::RowVectorXf spreads = (squares.rowwise() - squares.colwise().mean()).cwiseAbs2().colwise().mean();
  const net::Graph mean = onnx::lower(model);
  squares = (squares - as_rows(net::evaluate(mean, {inputs.data()}, count)[0])).cwiseAbs2();
  // A value that is reconstructed almost exactly, such as a pixel that is always black, keeps some noise.
  Eigen::RowVectorXf usual = squares.colwise().mean() + 1e-6F * spreads;
  usual = usual.array() + 1e-3F * static_cast<float>(median(usual.cast<double>())) + 1e-24F;
  squares = (squares * usual.cwiseInverse().asDiagonal()).array() + 0.1F;
  const Matrix weights = fit_precision(features.topRows(count).cast<float>(), even, squares).cast<double>();

  const net::Value z = net::input({codes.cols()});
  const net::Value precision = net::dense(net::map(net::Function::exp, bumps.logs(z)), fitting::as_constant(weights), false, net::filled({size}, 1 / (wall * wall)));
  const net::Value std = net::map(net::Function::reciprocal_sqrt, precision) * fitting::as_constant(usual.cast<double>().cwiseSqrt(), {size});
  onnx::Writer(model).add_outputs({{z}, {net::reshape(std, mean.outputs[0]->shape)}}, "z", {"std"});
  return onnx::serialize(model);
}

}  // namespace geodesica::latent

#include "geodesica/latent/output_range.h"

#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/io/picture.h"
#include "geodesica/net/cpu/program.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica::latent {
namespace {

/// The box reaches this many standard deviations past the means.
constexpr double noise_reach = 3;
/// With fewer codes, draws from the prior make up the number.
constexpr Index least_outputs = 16;

/// The outputs at some of the codes, with 0 for values that are not finite.
std::vector<FloatMatrix> usual_outputs(const Space& space, const net::Graph& decoder) {
  const Index count = std::clamp<Index>((Index{1} << 20) / decoder.outputs[0]->size, least_outputs, 2048);
  Matrix points = space.codes().rows() < least_outputs ? space.sample_prior(count) : Matrix(0, space.dim());
  if (space.codes().rows() > 0) points = stack_rows(points, spread_rows(space.codes(), count));
  const FloatMatrix inputs = points.cast<float>();
  std::vector<FloatMatrix> outputs;
  for (const FloatArray& output : net::evaluate(decoder, {inputs.data()}, inputs.rows()))
    outputs.emplace_back(as_rows(output).unaryExpr([](float value) { return std::isfinite(value) ? value : 0.0F; }));
  return outputs;
}

/// 0 and 1, −1 and 1, or else bytes or 16 bits: the first that holds all but a hundredth of the values at either end.
std::pair<float, float> picture_range(const FloatMatrix& means) {
  const Vector values = means.reshaped<Eigen::RowMajor>().cast<double>();
  const std::array ends{static_cast<float>(quantile(values, 0.01)), static_cast<float>(quantile(values, 0.99))};
  if (const auto unit = io::black_and_white(ends); unit.second == 1) return unit;
  return {0, ends[1] <= io::picture_overshoot * 255 ? 255 : 65535};
}

}  // namespace

OutputRange range_of(const FloatMatrix& means) {
  const auto [black, white] = picture_range(means);
  return {means.colwise().minCoeff().cast<double>(), means.colwise().maxCoeff().cast<double>(), black, white};
}

OutputRange output_range(const Space& space, const net::Graph& decoder) {
  const SpaceParts& parts = space.parts();
  const net::Value& mean = decoder.outputs[0];
  const auto cube = [&](double side, float white) {
    return OutputRange{RowVector::Zero(mean->size), RowVector::Constant(mean->size, side), 0, white};
  };
  if (parts.likelihood == Likelihood::bernoulli || parts.likelihood == Likelihood::categorical) {
    // An encoder from before `white` was stored may take bytes, unless it came with data.
    const bool may_take_bytes = !parts.encoder.empty() && parts.data.rows() == 0;
    const double white = parts.white > 0 ? parts.white : may_take_bytes ? 255 : 1;
    return cube(white, static_cast<float>(white));
  }
  net::Graph graph = decoder;
  if (graph.outputs.size() > 1 && graph.outputs[1]->size != mean->size)
    graph.outputs[1] = net::broadcast(graph.outputs[1], mean->shape);
  const std::vector<FloatMatrix> outputs = usual_outputs(space, graph);
  if (parts.likelihood != Likelihood::gaussian) {
    // Counts share one unit, and even the least rate gives a count of 1.
    const double rate = std::max(outputs[0].maxCoeff(), 1.0F);
    const double variance = rate + (parts.dispersion.size() > 0 ? rate * rate / parts.dispersion.minCoeff() : 0);
    return cube(rate + noise_reach * std::sqrt(variance), 255);
  }
  OutputRange range = range_of(outputs[0]);
  for (Index i = 0; outputs.size() > 1 && i < mean->size; ++i) {
    // The median, since σ is huge at outlying codes.
    const double noise = noise_reach * std::abs(median(outputs[1].col(i).cast<double>()));
    range.low[i] -= noise;
    range.high[i] += noise;
  }
  // With an encoder, the data is what the decoder was trained on, so even its outliers are in the right units.
  for (Index i = 0; !parts.encoder.empty() && i < parts.data.rows(); ++i) {
    const RowVector row = parts.data.read(i, 1).cast<double>();
    range.low = (row.array() < range.low.array()).select(row, range.low);
    range.high = (row.array() > range.high.array()).select(row, range.high);
  }
  return range;
}

}  // namespace geodesica::latent

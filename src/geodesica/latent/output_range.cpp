#include "geodesica/latent/output_range.h"

#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/io/picture.h"
#include "geodesica/latent/data_summary.h"
#include "geodesica/latent/decoder.h"
#include "geodesica/latent/space_access.h"

namespace geodesica::latent {
namespace {

/// The box reaches this many standard deviations past the means.
constexpr double noise_reach = 3;
/// With fewer codes, draws from the prior make up the number.
constexpr Index least_outputs = 16;

/// The outputs at some of the codes, with 0 for values that are not finite.
std::vector<FloatMatrix> usual_outputs(const Space& space) {
  const Decoder& decoder = SpaceAccess::decoder(space);
  const Index count = std::clamp<Index>((Index{1} << 20) / decoder.size(), least_outputs, 2048);
  Matrix points = space.codes().rows() < least_outputs ? space.sample_prior(count) : Matrix(0, space.dim());
  if (space.codes().rows() > 0) points = stack_rows(points, spread_rows(space.codes(), count));
  std::vector<FloatMatrix> outputs{decoder.means(points)};
  if (decoder.has_std()) outputs.push_back(decoder.deviations(points));
  for (FloatMatrix& output : outputs) output = output.array().isFinite().select(output, 0);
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

OutputRange output_range(const Space& space) {
  const SpaceParts& parts = space.parts();
  const Index size = element_count(space.output_shape());
  const auto cube = [&](double side, float white) {
    return OutputRange{RowVector::Zero(size), RowVector::Constant(size, side), 0, white};
  };
  if (parts.likelihood == Likelihood::bernoulli || parts.likelihood == Likelihood::categorical) {
    // An encoder from before `white` was stored may take bytes, unless it came with data.
    const bool may_take_bytes = !parts.encoder.empty() && parts.data.rows() == 0;
    const double white = parts.white > 0 ? parts.white : may_take_bytes ? 255 : 1;
    return cube(white, static_cast<float>(white));
  }
  const std::vector<FloatMatrix> outputs = usual_outputs(space);
  if (parts.likelihood != Likelihood::gaussian) {
    // Counts share one unit, and even the least rate gives a count of 1.
    const double rate = std::max(outputs[0].maxCoeff(), 1.0F);
    const double variance = rate + (parts.dispersion.size() > 0 ? rate * rate / parts.dispersion.minCoeff() : 0);
    return cube(rate + noise_reach * std::sqrt(variance), 255);
  }
  const auto [black, white] = picture_range(outputs[0]);
  OutputRange range{outputs[0].colwise().minCoeff().cast<double>(), outputs[0].colwise().maxCoeff().cast<double>(),
                    black, white};
  if (parts.schema.origin.size() > 0) {
    range.low += parts.schema.origin;
    range.high += parts.schema.origin;
  }
  for (Index i = 0; outputs.size() > 1 && i < size; ++i) {
    // The median, since σ is huge at outlying codes.
    const double noise = noise_reach * std::abs(median(outputs[1].col(i).cast<double>()));
    range.low[i] -= noise;
    range.high[i] += noise;
  }
  // With an encoder, the data is what the decoder was trained on, so even its outliers are in the right units.
  const bool is_summarized = parts.summary.has("extent");
  if (!parts.encoder.empty() && (is_summarized || parts.data.rows() > 0)) {
    const Matrix extent = is_summarized ? parts.summary.rows("extent", size) : extent_of(parts.data);
    range.low = range.low.cwiseMin(extent.colwise().minCoeff());
    range.high = range.high.cwiseMax(extent.colwise().maxCoeff());
  }
  return range;
}

}  // namespace geodesica::latent

#include "geodesica/flows/summary.h"

#include "geodesica/core/algebra.h"
#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/quantile.h"
#include "geodesica/net/train/layers.h"

namespace geodesica::flows {

using namespace net;

namespace {

/// Each channel's distance from its median, in units of a spread that outliers do not sway. A constant one gets a tiny
/// unit, so that any other value stands out.
Value in_spreads(const Value& x, const io::Dataset& given) {
  const Index channels = x->shape.back();
  const Index count = std::clamp<Index>((Index{1} << 22) / given.row_size(), 64, 8192);
  const FloatMatrix some = given.read(thin_out(index_range(0, given.rows()), count));
  const Eigen::Map<const FloatMatrix> rows(some.data(), some.size() / channels, channels);
  RowVector middle(channels);
  RowVector spread(channels);
  for (Index j = 0; j < channels; ++j) {
    const Vector column = rows.col(j).cast<double>();
    middle[j] = median(column);
    const Vector gaps = (column.array() - middle[j]).abs();
    const double usual = quantile(gaps, 0.9) / 1.645;
    spread[j] = usual > 0 ? usual : gaps.any() ? gaps.maxCoeff() / 2 : std::max(1e-3 * std::abs(middle[j]), 1e-6);
  }
  return (x - as_values(middle)) * as_values(spread.cwiseInverse());
}

/// About x up to 4, and beyond that a root, so that heavy tails do not swamp the layers.
Value tamed(const Value& x) {
  const Value root = map(Function::sqrt, scalar(1) + x * x * scalar(1.0 / 16));
  return x * map(Function::reciprocal_sqrt, root);
}

/// Convolutions that halve a series (length, channels) until it is short. It gives each one's mean over time, which
/// serves a steady process, and the last one whole, which serves events at given times.
Value series_features(const Value& series, Index width, Random& random) {
  Value h = reshape(series, {1, 1, series->shape[0], series->shape[1]});
  Value features;
  do {
    h = silu(convolution_layer(h, {1, 5}, {1, 2}, width / 4, random, 1.4));
    accumulate(features, linear_layer(flatten(mean(h, {2})), width, random));
  } while (h->shape[2] > 4);
  return features + linear_layer(flatten(h), width, random, 0.3);
}

}  // namespace

Features summarize(const io::Dataset& given, Summary kind, Index width, Random& random) {
  const Value flat = input({given.row_size()});
  const Shape shape = given.row_shape();
  if (kind != Summary::vector && (shape.empty() || shape[0] < 2)) {
    throw InputError("observations of shape {} are no sets or series; give an array (n, members, values)",
                     to_string(shape));
  }
  const Value scaled =
      in_spreads(kind == Summary::vector ? flat : reshape(flat, {shape[0], flat->size / shape[0]}), given);
  Value statistics = scaled;
  Value h;
  if (kind == Summary::vector) {
    h = linear_layer(tamed(scaled), width, random, 1.4);
  } else {
    const Value middle = mean(scaled, {0});
    const Value deviation = map(Function::sqrt, mean((scaled - middle) * (scaled - middle), {0}));
    statistics = flatten(concatenate({middle, deviation}, 1));
    h = linear_layer(tamed(statistics), width, random);
    if (kind == Summary::series) {
      h = h + series_features(tamed(scaled), width, random);
    } else {
      // Deep sets (Zaheer et al., 2017): the mean over the members does not depend on their order.
      const Value each =
          silu(linear_layer(silu(linear_layer(tamed(scaled), width / 4, random, 1.4)), width / 4, random, 1.4));
      h = h + linear_layer(flatten(mean(each, {0})), width, random, 1.4);
    }
  }
  h = silu(h);
  h = h + silu(linear_layer(h, width, random, 1.4));
  return {flat, statistics, silu(linear_layer(h, width / 2, random, 1.4))};
}

void add_regression(Chain& chain, const Value& statistics, const Matrix& x, const Matrix& known) {
  const auto count = static_cast<double>(x.rows());
  const RowVector middle = x.colwise().mean();
  Matrix rest = x.rowwise() - middle;
  Value prediction = as_values(middle);
  // With few rows for each statistic, the prediction would be mostly noise.
  if (statistics && known.cols() <= 256 && 20 * known.cols() <= x.rows()) {
    const RowVector typical = known.colwise().mean();
    const Matrix centered = known.rowwise() - typical;
    const Matrix weights = product(symmetric_power(product(centered.transpose(), centered), -1, 1e-6 * count),
                                   product(centered.transpose(), rest));
    rest -= product(centered, weights);
    prediction = dense(statistics, as_constant(weights), false, as_values(middle - product(typical, weights)));
  }
  chain.add(chain.value - prediction, nullptr, [=](const Value& y) { return y + prediction; });
  if (x.cols() > 256 || 20 * x.cols() > x.rows()) return;
  const Matrix covariance = product(rest.transpose(), rest) / count;
  constexpr double least_variance = 1e-6;
  chain.mix(symmetric_power(covariance, -0.5, least_variance), symmetric_power(covariance, 0.5, least_variance),
            -0.5 * spectrum(covariance).values.array().max(least_variance).log().sum());
}

}  // namespace geodesica::flows

#include "geodesica/flows/summary.h"

#include "geodesica/core/algebra.h"
#include "geodesica/core/quantile.h"
#include "geodesica/flows/components.h"
#include "geodesica/net/cpu/program.h"
#include "geodesica/net/train/layers.h"

namespace geodesica::flows {

using namespace net;

namespace {

/// Each channel's distance from its median, in units of a spread that outliers do not sway. A constant one gets a tiny
/// unit, so that any other value stands out.
Value in_spreads(const Value& x, const Matrix& some) {
  const Index channels = x->shape.back();
  const Eigen::Map<const Matrix> rows(some.data(), some.size() / channels, channels);
  RowVector middle(channels);
  RowVector spread(channels);
  for (Index j = 0; j < channels; ++j) {
    Vector column = rows.col(j);
    const auto end = std::remove_if(column.begin(), column.end(), [](double value) { return std::isnan(value); });
    column = end == column.begin() ? Vector::Zero(1) : Vector(column.head(end - column.begin()));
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

/// The mean along an axis, over the places where `there` is 1; over all if it is null.
Value mean_of_those(const Value& x, const Value& there, Index axis) {
  return there ? sum(x * there, {axis}) / maximum(sum(there, {axis}), scalar(1)) : mean(x, {axis});
}

/// Convolutions that halve a series (length, channels) until it is short. It gives each one's mean over time, which
/// serves a steady process, and the last one whole, which serves events at given times. `there` is (length, 1).
Value series_features(const Value& series, Value there, Index width, Random& random) {
  Value h = reshape(series, {1, 1, series->shape[0], series->shape[1]});
  if (there) there = with_rank(there, 4);
  Value features;
  do {
    h = silu(convolution_layer(h, {1, 5}, {1, 2}, width / 4, random, 1.4));
    if (there) there = slice(there, 2, 0, h->shape[2], 2);
    accumulate(features, linear_layer(flatten(mean_of_those(h, there, 2)), width, random));
  } while (h->shape[2] > 4);
  return features + linear_layer(flatten(h), width, random, 0.3);
}

Value later_layers(const Value& first, Index width, Random& random) {
  const Value h = silu(first);
  return silu(linear_layer(h + silu(linear_layer(h, width, random, 1.4)), width / 2, random, 1.4));
}

}  // namespace

bool is_long(const Observed& form) { return form.kind != Summary::set && !form.is_masked() && form.size() >= 48; }

Features summarize_briefly(const Observed& form, const Matrix& some, Index width, Random& random) {
  const Value flat = input({form.size()});
  const Value fixed = signal_and_noise(flat, some, form.members > 1 ? form.channels : 1);
  const FloatMatrix values = some.cast<float>();
  const Value statistics =
      in_spreads(fixed, as_rows(evaluate({{flat}, {fixed}}, {values.data()}, values.rows())[0]).cast<double>());
  return {flat, statistics, later_layers(linear_layer(tamed(statistics), width, random, 1.4), width, random)};
}

Features summarize(const Observed& form, const Matrix& some, Index width, Random& random) {
  const Value flat = input({form.input_size()});
  const auto part = [&](Index first) {
    const Value values = form.is_masked() ? slice(flat, 0, first, form.size()) : flat;
    return form.kind == Summary::vector ? values : reshape(values, {form.members, form.channels});
  };
  const Value mask = form.is_masked() ? part(form.size()) : nullptr;
  const Value scaled = mask ? in_spreads(part(0), some) * mask : in_spreads(part(0), some);
  const Value seen = mask ? concatenate({tamed(scaled), scalar(1) - mask}, mask->rank() - 1) : tamed(scaled);
  Value statistics = scaled;
  Index sizes = 0;
  Value h;
  if (form.kind == Summary::vector) {
    h = linear_layer(seen, width, random, 1.4);
  } else {
    const Value middle = mean_of_those(scaled, mask, 0);
    Values fixed{middle, map(Function::sqrt, mean_of_those((scaled - middle) * (scaled - middle), mask, 0))};
    const Value there = mask ? minimum(sum(mask, {1}), scalar(1)) : nullptr;
    if (mask) {
      // If the prior is worth c members, n of them give a normal posterior with the mean x̄·n / (n + c) and a variance
      // in proportion to 1 / (n + c). A few values of c span the others.
      const Value worths = as_constant(Vector{{0.7, 4, 24}});
      const Value counts = sum(mask, {0});
      const Value logs = map(Function::log, sum(there, {0}) + worths) - scalar(std::log(form.members) - 0.5);
      fixed = {flatten(logs), flatten(fixed[0]), flatten(fixed[1]), flatten(middle * counts / (counts + worths))};
      sizes = logs->size;
    }
    statistics = flatten(concatenate(fixed, mask ? 0 : 1));
    h = linear_layer(tamed(statistics), width, random);
    if (form.kind == Summary::series) {
      h = h + series_features(seen, there, width, random);
    } else {
      // Deep sets (Zaheer et al., 2017): the mean over the members does not depend on their order.
      const Value each = silu(linear_layer(silu(linear_layer(seen, width / 4, random, 1.4)), width / 4, random, 1.4));
      h = h + linear_layer(flatten(mean_of_those(each, there, 0)), width, random, 1.4);
    }
  }
  return {flat, statistics, later_layers(h, width, random), sizes};
}

void add_regression(Chain& chain, const Value& statistics, Index sizes, const Matrix& x, const Matrix& known) {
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
  if (sizes > 0 && 20 * known.cols() <= x.rows()) {
    // The log of each column's spread as a linear function of the sizes, by Fisher's scoring.
    Matrix design = Matrix::Ones(x.rows(), sizes + 1);
    design.leftCols(sizes) = known.leftCols(sizes);
    const Matrix fit =
        product(symmetric_power(product(design.transpose(), design), -1, 1e-6 * count), design.transpose());
    Matrix weights = Matrix::Zero(sizes + 1, x.cols());
    const auto scaled = [&]() -> Matrix { return rest.array() * (-product(design, weights)).array().exp(); };
    for (int round = 0; round < 20; ++round)
      weights += product(fit, (scaled().array().square().min(9) - 1).matrix() / 2);
    rest = scaled();
    const Value log_spread = dense(slice(statistics, 0, 0, sizes), as_constant(weights.topRows(sizes)), false,
                                   as_values(weights.row(sizes)));
    chain.add(chain.value * map(Function::exp, -log_spread), -log_spread,
              [=](const Value& y) { return y * map(Function::exp, log_spread); });
  }
  if (x.cols() > 256 || 20 * x.cols() > x.rows()) return;
  const Matrix covariance = product(rest.transpose(), rest) / count;
  constexpr double least_variance = 1e-6;
  chain.mix(symmetric_power(covariance, -0.5, least_variance), symmetric_power(covariance, 0.5, least_variance),
            -0.5 * spectrum(covariance).values.array().max(least_variance).log().sum());
}

}  // namespace geodesica::flows

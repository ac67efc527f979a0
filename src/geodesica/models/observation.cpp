#include "geodesica/models/observation.h"

#include "geodesica/ambient/ambient_form.h"
#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/latent/encode.h"
#include "geodesica/models/columns.h"
#include "geodesica/models/depth.h"
#include "geodesica/net/cpu/program.h"
#include "geodesica/net/graph/constants.h"
#include "geodesica/net/train/layers.h"

namespace geodesica::models {
namespace {

using namespace net;
using net::as_constant;

/// The logarithms of noise levels must travel several units, much further than a weight.
constexpr double noise_pace = 8;

/// The logit of each column's mean, if `low` and `high` stand for 0 and 1. Training starts there.
Value mean_logits(const Task& task, double low, double high) {
  const Eigen::ArrayXd shares = ((task.moments.mean.array() - low) / (high - low)).max(0.005).min(0.995);
  return as_constant((shares / (1 - shares)).log().matrix(), {task.size});
}

/// The squared error in the recipe's metric at x, scaled so that the data's mean would miss by as much as without it.
Value ambient_error(const Task& task, const Value& mean, const Value& x) {
  const AmbientMetric metric = AmbientMetric::fit(
      task.options.metric, {task.shape, task.options.dim, task.data, task.labels}, task.options.training.seed);
  const ambient::AmbientForm form(metric, task.size);
  const ambient::LocalTensor tensor = form.at({reshape(x, task.shape), form.project(x)});
  const auto error = [&](const Value& guess) {
    return ambient::AmbientForm::squared_length(tensor, form.project(x - guess));
  };
  const FloatMatrix rows = task.data.read(thin_out(index_range(0, task.data.rows()), 512));
  const double usual =
      as_rows(evaluate({{x}, {error(as_constant(task.moments.mean, {task.size}))}}, {rows.data()}, rows.rows())[0])
          .mean();
  return error(mean) * scalar(static_cast<double>(task.size) / usual);
}

/// The noise level is learned, so that a VAE weighs error against its KL term without tuning: one for each column of a
/// table, where the scale of a column says nothing about its noise.
Observation gaussian(const Task& task, const Value& output, const Value& x) {
  const double low = task.moments.low.minCoeff();
  const double high = task.moments.high.maxCoeff();
  const Value mean =
      task.has_pixels ? map(Function::sigmoid, output + mean_logits(task, low, high)) * scalar(high - low) + scalar(low)
                      : task.restore(output);
  const Value misses = (mean - x) * as_constant(task.scales.cwiseInverse(), {task.size});
  const bool steered = !task.options.metric.keys().empty();
  const bool shared = steered || task.has_common_scale;
  const Value squares = steered ? ambient_error(task, mean, x) : shared ? squared_norm(misses) : misses * misses;
  if (task.options.model == Model::autoencoder) return {mean, total(squares) * scalar(0.5)};
  // σ starts at about a third of the data's spread, and stays above a thirtieth.
  const Value variance = map(Function::exp, free_values(squares->size, 2 * noise_pace) - scalar(2)) + scalar(1e-3);
  return {mean, total(squares / variance +
                      map(Function::log, variance) * scalar(shared ? static_cast<double>(task.size) : 1)) *
                    scalar(0.5)};
}

/// For each category, the sum of the values of its column; 0 for a number.
Value sums_in_columns(const io::Schema& schema, const Value& values) {
  const Index count =
      std::ranges::count_if(schema.columns, [](const io::Column& one) { return !one.categories.empty(); });
  Matrix members = Matrix::Zero(std::max<Index>(count, 1), values->size);
  for (Index row = 0, first = 0; const io::Column& column : schema.columns) {
    if (!column.categories.empty()) members.row(row++).segment(first, column.width()).setOnes();
    first += column.width();
  }
  return dense(dense(values, as_constant(members), true), as_constant(members));
}

/// A Gaussian for each number, a softmax for each column of categories, and no term for a missing cell.
Observation mixed(const Task& task, const Value& output, const Value& given) {
  const Value known = equal(given, given);
  const Value x = gate(given, known);
  const Value categories = as_values(task.schema.category_mask());
  const Value numbers = scalar(1) - categories;

  // Training starts at each category's share of the rows.
  const Value logits = soft_clamp(output, 15) + as_values(task.moments.mean.array().max(1e-4).min(1).log().matrix());
  const Value odds = map(Function::exp, logits);
  const Value sums = sums_in_columns(task.schema, odds) + numbers;
  const Value surprises = x * (map(Function::log, sums) - logits);

  const Value means = task.restore(output);
  const Value misses = (means - x) * as_values(task.scales.cwiseInverse());
  Value deviances = misses * misses;
  if (task.options.model == Model::vae) {
    const Value variance = map(Function::exp, free_values(task.size, 2 * noise_pace) - scalar(2)) +
                           as_values((rounding_variances(task).array() + 1e-3).matrix());
    deviances = deviances / variance + map(Function::log, variance);
  }
  return {means * numbers + odds / sums * categories,
          total(known * (deviances * numbers * scalar(0.5) + surprises * categories))};
}

Observation bernoulli(const Task& task, const Value& output, const Value& x) {
  const double high = bernoulli_white(task);
  const Value logits = output + mean_logits(task, 0, high);
  return {map(Function::sigmoid, logits), total(map(Function::softplus, logits) - logits * x * scalar(1 / high))};
}

Observation count(const Task& task, const Value& output, const Value& x, const Value& log_size) {
  Value logs = soft_clamp(output, 15) + as_constant((task.moments.mean.array() + 1e-3).log().matrix(), {task.size});
  const Value mean = map(Function::exp, logs);
  if (log_size) logs = logs + log_size;
  const Value poisson = total((log_size ? map(Function::exp, logs) : mean) - x * logs);
  if (task.options.likelihood == Likelihood::poisson) return {mean, poisson, nullptr, poisson};
  const Value log_r = soft_clamp(free_values(task.size, noise_pace), 5) + scalar(1);
  const Value r = map(Function::exp, log_r);
  const Value odds = logs - log_r;
  return {mean,
          total((x + r) * map(Function::softplus, odds) - x * odds + log_gamma(r) - log_gamma(x + r) +
                log_gamma(x + scalar(1))),
          r, poisson};
}

}  // namespace

double bernoulli_white(const Task& task) { return task.moments.high.maxCoeff() > 1 ? 255 : 1; }

void require_likelihood(const Task& task) {
  const Likelihood likelihood = task.options.likelihood;
  const std::string& name = likelihood_names()[static_cast<size_t>(likelihood)];
  if (likelihood == Likelihood::gaussian) return;
  if (likelihood == Likelihood::categorical)
    throw InputError("a categorical decoder can be imported but not trained; use bernoulli on one-hot rows");
  if (!task.options.metric.keys().empty())
    throw InputError("a metric measures Gaussian errors, not {} ones; leave one of them out", name);
  Index column = 0;
  if (const double low = task.moments.low.minCoeff(&column); low < 0) {
    throw InputError("column {} (from 0) goes down to {}, but {} data is never negative; use gaussian", column, low,
                     name);
  }
  const double high = task.moments.high.maxCoeff(&column);
  if (likelihood == Likelihood::bernoulli && high > 1 && !(task.has_pixels && (task.holds_pictures || high == 255))) {
    throw InputError("column {} (from 0) goes up to {}, but bernoulli data lies from 0 to 1; scale it, or use gaussian",
                     column, high);
  }
}

Value encoder_input(const Task& task, const Value& x) {
  // A missing value is NaN, and so unequal to itself. The encoder sees its column's mean.
  if (task.is_mixed) return gate(task.standardize(x), equal(x, x));
  if (!models_counts(task.options)) return task.standardize(x);
  // Only the shares of the counts are seen, so no depth need be known to encode a cell.
  const Value counts = task.depth > 0 ? latent::with_sum(x, scalar(task.moments.mean.sum())) : x;
  return map(Function::log,
             (counts + scalar(1)) * as_constant((task.moments.mean.array() + 1).inverse().matrix(), {task.size}));
}

Observation observe(const Task& task, const Value& output, const Value& x, const Value& log_size) {
  if (task.is_mixed) return mixed(task, output, x);
  if (models_counts(task.options)) return count(task, output, x, log_size);
  return (task.options.likelihood == Likelihood::bernoulli ? bernoulli : gaussian)(task, output, x);
}

}  // namespace geodesica::models

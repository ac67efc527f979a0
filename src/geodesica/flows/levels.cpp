#include "geodesica/flows/levels.h"

#include <map>
#include <numbers>

#include "geodesica/core/algebra.h"
#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/fitting/gmm.h"
#include "geodesica/flows/normal.h"
#include "geodesica/net/graph/constants.h"
#include "geodesica/net/train/layers.h"

namespace geodesica::flows {

using namespace net;

namespace {

/// A sample takes one pass for each discrete column.
constexpr Index max_discrete = 64;
constexpr Index max_levels = 256;
/// Whole numbers with more levels than this share their weights with their neighbours.
constexpr Index max_free_levels = 16;
/// The share of the rows whose value is seen once estimates the mass of the values not seen (Good, 1953), which a
/// discrete column gives no probability.
constexpr double max_unseen = 0.002;

/// The logarithm of a mixture of bumps along the levels, which start side by side.
Value smooth_logits(const Value& h, Index count, Random& random) {
  constexpr Index bumps = 4;
  const auto each = [&] { return reshape(linear_layer(h, bumps, random, 0), {bumps, 1}); };
  const Value middles = each() + linear_layer(h, 1, random, 0) + as_constant(Vector::LinSpaced(bumps, -0.75, 0.75));
  const Value log_sharpness = soft_clamp(each() * scalar(4), 8);
  const Value gaps = (as_values(RowVector::LinSpaced(count, -1, 1)) - middles) * map(Function::exp, log_sharpness);
  // A logistic density, whose tails forgive a middle that is still far off.
  return flatten(log_sum_exp(each() + log_sharpness + gaps - map(Function::softplus, gaps) * scalar(2), {0}));
}

/// Fisher's linear discriminant, so that training starts from logits that are exact for normal noise. It is scaled by
/// the share that fits the rows best, which is small if the noise is far from normal.
Value discriminant(const Value& x, const Matrix& known, const Eigen::VectorX<Index>& classes, const RowVector& counts) {
  Matrix marks = Matrix::Zero(known.rows(), counts.size());
  for (Index i = 0; i < known.rows(); ++i) marks(i, classes[i]) = 1;
  const Vector sizes = marks.colwise().sum().cwiseMax(1);
  const Matrix means = sizes.cwiseInverse().asDiagonal() * product(marks.transpose(), known);
  const Matrix rest = known - product(marks, means);
  // The floor keeps a level that the observation gives away from logits in the millions.
  const Matrix weights =
      product(symmetric_power(product(rest.transpose(), rest) / known.rows(), -1, 1e-2), means.transpose());
  const RowVector biases = -0.5 * means.transpose().cwiseProduct(weights).colwise().sum();
  const Matrix logits = product(known, weights).rowwise() + biases;
  const auto loss = [&](double share) {
    const Matrix all = (share * logits).rowwise() + RowVector(counts.array().log());
    return fitting::log_sum_exp(all).sum() - all.cwiseProduct(marks).sum();
  };
  const double share = std::ranges::min({0.0, 0.1, 0.25, 0.5, 0.7, 0.85, 1.0}, {}, loss);
  return dense(x, as_constant(share * weights), false, as_values(share * biases));
}

}  // namespace

Levels Levels::find(const io::Dataset& data, const io::Schema& schema, bool whole_numbers) {
  Levels levels;
  if (!schema.has_categories() && (!whole_numbers || data.row_shape().size() > 1 || data.row_size() > max_levels))
    return levels;
  Index room =
      max_discrete - std::ranges::count_if(schema.columns, [](const auto& c) { return !c.categories.empty(); });
  if (room < 0) throw InputError("more than {} columns hold categories; leave some out", max_discrete);
  const Matrix x = data.read_exactly();
  for (Index j = 0; j < x.cols(); ++j) {
    const bool is_category = !schema.columns.empty() && !schema.columns[j].categories.empty();
    if (!is_category && (!whole_numbers || (x.col(j).array() != x.col(j).array().round()).any())) continue;
    std::map<double, double> counts;
    for (const double value : x.col(j)) ++counts[value];
    const auto once = std::ranges::count(counts, 1.0, &decltype(counts)::value_type::second);
    const bool recurs = std::ssize(counts) <= max_levels && static_cast<double>(once) <= max_unseen * x.rows();
    if (!is_category && (!recurs || room-- <= 0)) continue;
    Column& column = levels.columns.emplace_back(j, RowVector(counts.size()), RowVector(counts.size()), is_category);
    for (Index k = 0; const auto& [value, count] : counts) {
      column.values[k] = value;
      column.counts[k++] = count;
    }
  }
  return levels;
}

Index Levels::before(Index column) const {
  Index count = 0;
  for (Index j = 0; j < column; ++j) count += columns[j].values.size();
  return count;
}

std::vector<Index> Levels::others(Index dim) const {
  std::vector<Index> places = index_range(0, dim);
  for (const Column& column : columns) std::erase(places, column.place);
  return places;
}

FloatMatrix Levels::positions(const Matrix& x) const {
  return FloatMatrix::NullaryExpr(x.rows(), size(), [&](Index i, Index j) {
    const RowVector& values = columns[j].values;
    const double wanted = std::round(x(i, columns[j].place));
    const auto found = std::lower_bound(values.begin(), values.end(), wanted);
    return static_cast<float>(found != values.end() && *found == wanted ? found - values.begin() : -1);
  });
}

FloatMatrix Levels::decode(const Matrix& z, const FloatMatrix& context) const {
  FloatMatrix chosen = FloatMatrix::Zero(z.rows(), size());
  for (Index j = 0; j < size(); ++j) {
    const Matrix masses =
        network({&chosen, &context})[0].middleCols(before(j), columns[j].values.size()).cast<double>().array().exp();
    for (Index i = 0; i < z.rows(); ++i) {
      double rest = normal_cdf(z(i, columns[j].place)) * masses.row(i).sum();
      Index k = 0;
      while (k + 1 < masses.cols() && rest >= masses(i, k)) rest -= masses(i, k++);
      chosen(i, j) = std::isnan(rest) ? -1 : static_cast<float>(k);
    }
  }
  return chosen;
}

void Levels::encode(const FloatMatrix& positions, const FloatMatrix& log_masses, Matrix& z) const {
  for (Index j = 0; j < size(); ++j) {
    const Matrix masses = log_masses.middleCols(before(j), columns[j].values.size()).cast<double>().array().exp();
    for (Index i = 0; i < z.rows(); ++i) {
      const auto k = static_cast<Index>(positions(i, j));
      z(i, columns[j].place) =
          k < 0 ? std::nan("")
                : normal_quantile((masses.row(i).head(k).sum() + masses(i, k) / 2) / masses.row(i).sum());
    }
  }
}

std::pair<Value, Value> Levels::decode(const Value& z, const Value& context) const {
  const auto run = [&](const Value& chosen) {
    return call(network.graph(), {context ? concatenate({chosen, context}, 0) : chosen});
  };
  const Value shares = scalar(0.5) + map(Function::erf, z * scalar(1 / std::numbers::sqrt2)) * scalar(0.5);
  Value chosen = slice(z, 0, 0, size()) * scalar(0);
  Value x = z * scalar(0);
  for (Index j = 0; j < size(); ++j) {
    const RowVector& values = columns[j].values;
    const Index count = values.size();
    const Value below =
        dense(map(Function::exp, slice(run(chosen)[0], 0, before(j), count)),
              as_constant(Matrix::Ones(count, count).triangularView<Eigen::StrictlyUpper>().toDenseMatrix()));
    const Value k = maximum(total(greater(slice(shares, 0, columns[j].place, 1), below)) - scalar(1), scalar(0));
    chosen = chosen + k * as_values(RowVector::Unit(size(), j));
    x = x + total(equal(k, counting(count, 0, 1)) * as_values(values)) *
                as_values(RowVector::Unit(z->size, columns[j].place));
  }
  return {x, run(chosen)[1]};
}

LevelLayers::LevelLayers(const Levels& levels, const Given& given, Index hidden, Random& random)
    : positions(input({levels.size()})),
      // Without an observation, the state is a layer's bias.
      state(given.learned ? given.learned : linear_layer(slice(positions, 0, 0, 1) * scalar(0), hidden, random)) {
  Values all;
  Values features;
  for (Index j = 0; const Levels::Column& column : levels.columns) {
    const Index count = column.values.size();
    const bool is_free = column.is_category || count <= max_free_levels;
    const Value h = silu(linear_layer(state, hidden, random, 1.4));
    Value logits = as_values(column.counts.array().log()) +
                   (is_free ? linear_layer(h, count, random, 0) : smooth_logits(h, count, random));
    // With few rows for each weight, the discriminant would be mostly noise.
    if (is_free && given.fixed && 20 * count * given.known.cols() <= given.known.rows())
      logits = logits + discriminant(given.fixed, given.known, given.positions.col(j).cast<Index>(), column.counts);
    all.push_back(logits - log_sum_exp(logits, {0}));
    const Value marks = equal(slice(positions, 0, j++, 1), counting(count, 0, 1));
    accumulate(log_mass, total(marks * all.back()));
    const RowVector gaps = column.values.array() - column.values.mean();
    features.push_back(is_free ? marks : total(marks * as_values(gaps.normalized() * std::sqrt(count))));
    state =
        state + silu(linear_layer(state, state->size, random) + linear_layer(features.back(), state->size, random, 2));
  }
  log_masses = concatenate(all, 0);
  statistics = concatenate(features, 0);
}

}  // namespace geodesica::flows

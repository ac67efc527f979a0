#include <numbers>

#include "geodesica/core/algebra.h"
#include "geodesica/core/classes.h"
#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/explain/classifier_parts.h"
#include "geodesica/fitting/groups.h"
#include "geodesica/flows/units.h"
#include "geodesica/io/centering.h"
#include "geodesica/io/checkpoint.h"
#include "geodesica/io/numbers.h"
#include "geodesica/io/picture.h"
#include "geodesica/net/train/layers.h"
#include "geodesica/net/train/supervision.h"

namespace geodesica {
namespace {

/// The share of each label that is spread over all classes. It keeps the means from drifting apart for ever.
constexpr double label_smoothing = 0.05;
/// The noise on pixels, as a share of their range; the information bottleneck needs some.
constexpr double bottleneck_noise = 0.02;

/// A column's share is a mean over so many, which leaves an error of a sixth of its spread.
constexpr Index max_references = 32;

/// Some rows or, unless they may be kept, the means of small groups of them.
Matrix references_of(const io::Dataset& rows, const RowVector& scales, bool keeps_data, std::uint64_t seed) {
  if (keeps_data) return rows.read_exactly(Random(seed).choose(max_references, rows.rows()));
  const Matrix some =
      rows.read_exactly(Random(seed).choose(std::clamp<Index>((1 << 21) / rows.row_size(), 160, 4096), rows.rows()));
  const Matrix means = fitting::group_means(some, fitting::small_groups(some * scales.cwiseInverse().asDiagonal()));
  // Groups that follow each other are alike, so even steps cover the data better than chance does.
  const Matrix spread = spread_rows(means, max_references);
  return spread(Random(seed).choose(max_references, spread.rows()), Eigen::all);
}

/// Linear discriminant analysis: whitens the scatter within the classes, and gives their means after that. As many
/// imagined rows as there are columns keep the scatter of few rows from being too narrow.
Matrix start_linearly(flows::Chain& chain, const flows::Units& units, const io::Dataset& data, const Classes& classes,
                      const std::vector<Index>& rows) {
  const Index size = data.row_size();
  Matrix values = (data.read_exactly(rows).rowwise() - units.mean) * units.scales.cwiseInverse().asDiagonal();
  Matrix means = Matrix::Zero(classes.count(), size);
  Vector counts = Vector::Ones(classes.count());
  for (Index i = 0; const Index row : rows) {
    means.row(classes.of_rows[row]) += values.row(i++);
    ++counts[classes.of_rows[row]];
  }
  means.array().colwise() /= counts.array();
  for (Index i = 0; const Index row : rows) values.row(i++) -= means.row(classes.of_rows[row]);
  const Matrix imagined = static_cast<double>(size) * Matrix::Identity(size, size);
  Matrix scatter = (product(values.transpose(), values) + imagined) / static_cast<double>(values.rows() + size);
  scatter.diagonal() += units.cells.cwiseQuotient(units.scales).cwiseAbs2().transpose() / 12;
  const Matrix whitening = symmetric_power(scatter, -0.5);
  chain.mix(whitening, symmetric_power(scatter, 0.5), -spectrum(scatter).values.array().log().sum() / 2);
  return product(means, whitening);
}

/// A column that was constant says nothing of the class, and another value there would swamp all the rest. So the flow
/// sees the constant, and the density falls by (1 + k·|u|)⁻² at u scales from it. With k = √(2/π), that has the same
/// integral as a normal bell.
net::Graph ignoring_constants(const net::Graph& flow, const flows::Units& units) {
  using namespace net;
  if (!units.fixed.any()) return flow;
  const Value x = input({units.fixed.size()});
  const Values seen =
      call(flow, {x * as_values(1 - units.fixed.array()) + as_values(units.mean.cwiseProduct(units.fixed))});
  const Value steps = map(Function::abs, x - as_values(units.mean)) *
                      as_values(std::sqrt(2 / std::numbers::pi) * units.fixed.cwiseQuotient(units.scales));
  return {{x}, {seen[0], seen[1] - total(map(Function::log, steps + scalar(1))) * scalar(2)}};
}

}  // namespace

std::pair<Classifier, TrainingReport> Classifier::fit(const io::Data& given, const ClassifierOptions& options) {
  using namespace net;
  const io::Data data = io::centered(given);
  const Index size = data.rows.row_size();
  if (!(options.beta > 0 && options.beta <= 1e6))
    throw InputError("beta is {}; choose one above 0 and up to 1e6", options.beta);
  flows::require_size(options.blocks, options.hidden);
  validate(options.training);
  data.rows.require_finite();
  const Classes classes(data.labels, data.rows.rows(), 256);
  const Index count = classes.count();
  flows::Units units(data.rows);
  const bool image = (units.pixels || units.shape.size() > 1) && flows::has_pyramid(units.shape);
  if (units.pixels) units.cells *= 255 * std::sqrt(12) * bottleneck_noise;
  const TrainingOptions training = with_defaults(options.training, data.rows.rows(), 64, 4e-3, 1500);

  const Value x = input({size});
  const Value label = input({count});
  flows::Chain chain(x, nullptr, Random(training.seed).fork(3));
  units.add_to(chain);
  const Index blocks = options.blocks > 0 ? options.blocks : 4;
  const Index hidden = options.hidden > 0 ? options.hidden : image ? 48 : 64;
  // On a small table, a flow learns its rows by heart before it has moved the classes apart.
  const bool is_linear_first = !image && size <= flows::max_bent;
  Matrix first_means = Matrix::Zero(count, size);
  if (is_linear_first) {
    const std::vector<Index> trained = split_rows(data.rows.rows(), training, true).first;
    first_means = start_linearly(chain, units, data.rows, classes, thin_out(trained, 8192));
  }
  if (image) {
    flows::add_image_layout(chain, units.shape);
    flows::add_pyramid(chain, flows::Coupling::affine, blocks, hidden);
  } else {
    flows::add_couplings(chain, flows::Coupling::affine, blocks, hidden, size);
  }
  const auto parts = std::make_shared<Parts>(Parts{units.shape, {size}, classes.names});
  parts->schema = data.schema;
  if (image) parts->positions = {chain.value->shape[1], chain.value->shape[2]};
  chain.reshape({size});
  flows::add_normalization(chain);

  parts->log_priors.resize(count);
  for (Index k = 0; k < count; ++k)
    parts->log_priors[k] =
        std::log(static_cast<double>(classes.members[k].size()) / static_cast<double>(data.rows.rows()));
  // A step moves all entries of a mean, so few entries must move faster.
  const double rate_factor = std::clamp(8 / std::sqrt(static_cast<double>(size)), 0.3, 4.0);
  const FloatMatrix start = (first_means / rate_factor).cast<float>();
  const Value weights = parameter({count, size}, {start.data(), start.data() + start.size()});
  const Value means = dense(as_constant(rate_factor * Matrix::Identity(count, count)), weights);
  const Value logits = dense(chain.value, weights, true) * scalar(rate_factor) -
                       flatten(sum(means * means, {1})) * scalar(0.5) + as_values(parts->log_priors);

  const Value whole = log_sum_exp(logits, {0});
  const Value density =
      (squared_norm(chain.value) * scalar(0.5) - whole - chain.log_det) * scalar(1 / static_cast<double>(size));
  const Value targets = label * scalar(1 - label_smoothing) + scalar(label_smoothing / static_cast<double>(count));

  Supervision supervision{{{x, label}, {density + (whole - total(targets * logits)) * scalar(options.beta)}}};
  supervision.fill = [&](Index row, Random& draws, std::span<float* const> inputs) {
    units.read(data.rows, row, draws, inputs[0]);
    classes.mark(row, inputs[1]);
  };
  supervision.identity =
      fmt::format("{} {} {}", options.beta, io::digest(data.rows), io::digest(io::as_bytes(classes.of_rows)));
  supervision.adam = {.clip = 2, .weight_decay = 0.02};
  supervision.starts_fitted = is_linear_first;
  const TrainingReport report = supervise(supervision, data.rows.rows(), training).report;

  parts->forward = Network(ignoring_constants({{x}, {chain.value, chain.log_det}}, units), {"z", "log_det"});
  parts->means = values_of(means).reshaped<Eigen::RowMajor>(count, size);
  if (!image) parts->references = references_of(data.rows, units.scales, options.keep_data, training.seed);
  const Classifier classifier(parts);
  const Vector likelihoods =
      classifier.predict(given.rows.select(thin_out(index_range(0, data.rows.rows()), 2048))).log_likelihoods;
  parts->typical = median(likelihoods);
  parts->spread = std::max(1.4826 * median((likelihoods.array() - parts->typical).abs()), 1e-6);
  return {classifier, report};
}

}  // namespace geodesica

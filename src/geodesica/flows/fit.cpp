#include <numbers>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/flows/parts.h"
#include "geodesica/flows/summary.h"
#include "geodesica/flows/units.h"
#include "geodesica/io/checkpoint.h"
#include "geodesica/io/numbers.h"
#include "geodesica/net/train/supervision.h"

namespace geodesica {
namespace {

using flows::Chain;
using net::Value;

void validate(const FlowOptions& options, const io::Dataset& x, const io::Dataset& given) {
  validate(options.training);
  flows::require_size(options.blocks, options.hidden);
  if (given.rows() > 0 && given.rows() != x.rows())
    throw InputError("{} rows, but {} observations; give one for each", x.rows(), given.rows());
  if (given.rows() == 0 && options.summary != Summary::vector)
    throw InputError("a summary is of observations; give them, or leave it out");
  if (x.row_size() < 1 || x.row_size() > 65536)
    throw InputError("a row has {} values; give from 1 to 65536", x.row_size());
}

/// As two rows, or empty.
Matrix column_bounds(const Matrix& bounds, Index dim) {
  if (bounds.size() == 0) return {};
  if (bounds.cols() != 2 || (bounds.rows() != 1 && bounds.rows() != dim) ||
      !(bounds.col(0).array() < bounds.col(1).array()).all()) {
    throw InputError("the bounds do not fit; give a least and then a greater value, once or for each of {} columns",
                     dim);
  }
  return bounds.replicate(dim / bounds.rows(), 1).transpose();
}

std::vector<Index> finite_rows(const io::Dataset& x, const io::Dataset& given) {
  std::vector<Index> rows = index_range(0, x.rows());
  std::erase_if(rows, [&](Index row) {
    return !x.read(row, 1).allFinite() || (given.rows() > 0 && !given.read(row, 1).allFinite());
  });
  if (rows.size() < 8) throw InputError("only {} of {} rows are finite; give many more", rows.size(), x.rows());
  return rows;
}

/// The options with each choice made.
FlowOptions settled(FlowOptions options, const flows::Units& units, Index rows) {
  using enum FlowKind;
  const Index dim = units.mean.size();
  const bool couples = options.model <= spline;
  if (options.architecture == FlowLayers::automatic) {
    options.architecture =
        couples && units.pixels && flows::has_pyramid(units.shape) ? FlowLayers::convolutional : FlowLayers::dense;
  }
  const bool image = options.architecture == FlowLayers::convolutional;
  if (image && !couples)
    throw InputError("only coupling and spline flows have convolutions; choose one of them, or dense layers");
  if (options.model == automatic) options.model = dim <= 32 && !image ? spline : coupling;
  if (options.blocks == 0) options.blocks = image ? 6 : options.model != spline ? 8 : rows > 30'000 ? 6 : 4;
  if (options.hidden == 0)
    options.hidden = image                       ? 64
                     : options.model == residual ? std::clamp<Index>(2 * dim, 32, 256)
                                                 : std::clamp<Index>(4 * dim, 64, 256);
  const Index steps = std::clamp<Index>(std::lround(4 * std::pow(rows, 0.7)), 1000, 40'000);
  options.training = image ? net::with_defaults(options.training, rows, 64, 3e-3, 1500)
                           : net::with_defaults(options.training, rows, std::clamp<Index>(rows / 32, 64, 256),
                                                options.model == residual ? 1e-2
                                                : dim > 64                ? 1e-3
                                                                          : 5e-3,
                                                steps);
  return options;
}

void add_blocks(Chain& chain, const FlowOptions& options, const Shape& shape) {
  const Index dim = chain.value->size;
  const flows::Coupling coupling =
      options.model == FlowKind::spline ? flows::Coupling::spline : flows::Coupling::affine;
  if (options.architecture == FlowLayers::convolutional) {
    flows::add_image_layout(chain, shape);
    flows::add_pyramid(chain, coupling, options.blocks, options.hidden);
    chain.reshape({dim});
  } else if (options.model <= FlowKind::spline) {
    flows::add_normalization(chain);
    flows::add_couplings(chain, coupling, options.blocks, options.hidden, dim);
  }
  for (Index i = 0; i < options.blocks && options.model > FlowKind::spline; ++i) {
    if (options.model == FlowKind::autoregressive) {
      flows::add_autoregression(chain, options.hidden, i % 2 == 1);
    } else {
      flows::add_normalization(chain);
      flows::add_residual(chain, options.hidden);
    }
  }
  flows::add_normalization(chain);
  chain.constrain();
}

/// Each inverse that iterates is one step, and so is each run of the others.
std::vector<flows::Parts::Step> inverse_steps(const Chain& chain) {
  std::vector<flows::Parts::Step> steps;
  for (auto next = chain.inverses.rbegin(); next != chain.inverses.rend();) {
    const Index passes = next->passes;
    const Value y = net::input(next->from);
    const Value guess = passes > 1 ? net::input(next->from) : nullptr;
    Value x = (next++)->map(y, guess);
    while (passes == 1 && next != chain.inverses.rend() && next->passes == 1) x = (next++)->map(x, nullptr);
    net::Network network({{y, guess, chain.context}, {x}}, {"x"});
    steps.push_back({std::move(network), passes});
  }
  return steps;
}

void keep_examples(flows::Parts& parts, const io::Dataset& x, const io::Dataset& given,
                   const std::vector<Index>& held_out) {
  const auto affordable = [](Index most, Index size) { return std::clamp<Index>((Index{1} << 19) / size, 16, most); };
  const std::vector<Index> rows = thin_out(held_out, affordable(1000, x.row_size() + given.row_size()));
  parts.held_out = x.read(rows).cast<double>();
  if (given.rows() == 0) return;
  parts.held_out_given = given.read(rows).cast<double>();
  const FloatMatrix some = given.read(Random(0).choose(affordable(4096, given.row_size() / 4 + 1), given.rows()));
  const Matrix statistics = parts.summary({&some})[1].cast<double>();
  parts.landmarks = statistics.topRows(statistics.rows() / 4);
  const Matrix gaps =
      fitting::nearest(statistics.bottomRows(statistics.rows() - parts.landmarks.rows()), parts.landmarks, 1).distances;
  parts.reach = std::max(2 * quantile(gaps, 0.998), 0.1);
}

/// All rows are finite.
FlowFit train_flow(const io::Dataset& x, const io::Dataset& given, const FlowOptions& chosen) {
  const Index dim = x.row_size();
  const flows::Units units(x, column_bounds(chosen.bounds, dim));
  const FlowOptions options = settled(chosen, units, x.rows());
  Random random = Random(options.training.seed).fork(3);
  const bool conditional = given.rows() > 0;
  const flows::Features features =
      conditional ? flows::summarize(given, options.summary, 2 * std::max<Index>(options.hidden, 8), random)
                  : flows::Features();
  const auto read = [&](Index row, Random& draws, std::span<float* const> inputs) {
    units.read(x, row, draws, inputs[0]);
    if (conditional) given.read(row, inputs[1]);
  };

  // The context holds the learned features, and then the fixed statistics if the regression can use them.
  const Value point = net::input({dim});
  const bool regresses = conditional && features.statistics->size <= 256;
  const Value summary = regresses ? net::concatenate({features.learned, features.statistics}, 0) : features.learned;
  const Value context = conditional ? net::input(summary->shape) : nullptr;
  const Index learned = conditional ? features.learned->size : 0;
  Chain chain(point, conditional ? net::slice(context, 0, 0, learned) : nullptr, random.fork(0));
  units.add_to(chain);
  if (options.architecture == FlowLayers::dense && !units.pixels) {
    const Index count = std::min<Index>(200'000, (Index{1} << 22) / (dim + given.row_size()) + 8);
    const FloatMatrix some = units.sample(x, count, random);
    const FloatMatrix seen = regresses ? given.read(thin_out(index_range(0, x.rows()), count)) : FloatMatrix();
    const auto values = [](const Value& from, const Value& to, const FloatMatrix& inputs) -> Matrix {
      return as_rows(net::evaluate({{from}, {to}}, {inputs.data()}, inputs.rows())[0]).cast<double>();
    };
    flows::add_regression(chain, regresses ? net::slice(context, 0, learned, features.statistics->size) : nullptr,
                          values(point, chain.value, some),
                          regresses ? values(features.given, features.statistics, seen) : Matrix());
  }
  add_blocks(chain, options, units.shape);

  const Value loss = net::squared_norm(chain.value) * net::scalar(0.5) - chain.log_det +
                     net::scalar(0.5 * std::log(2 * std::numbers::pi) * static_cast<double>(dim));
  net::Supervision supervision{{{point, features.given, chain.probe}, net::call({{context}, {loss}}, {summary})}};
  std::erase(supervision.objective.inputs, nullptr);
  supervision.fill = [&](Index row, Random& draws, std::span<float* const> inputs) {
    read(row, draws, inputs);
    for (Index j = 0; chain.probe && j < dim; ++j) inputs.back()[j] = draws.uniform() < 0.5 ? -1 : 1;
  };
  supervision.identity = fmt::format("{} {} {} {}", static_cast<int>(options.model), io::digest(x), io::digest(given),
                                     io::digest(io::as_bytes(units.bounds)));
  supervision.adam = {.clip = 2, .weight_decay = std::clamp(2000 / static_cast<double>(x.rows()), 0.02, 0.3)};
  supervision.constrain = [&] { chain.constrain(); };
  supervision.starts_fitted = true;
  const net::Supervised trained = net::supervise(supervision, x.rows(), options.training);

  const auto parts = std::make_shared<flows::Parts>();
  parts->shape = units.shape;
  parts->bounds = units.bounds;
  std::tie(parts->schema, parts->given_schema) = std::tie(options.schema, options.given_schema);
  parts->takes_probe = chain.probe != nullptr;
  if (conditional)
    parts->summary = net::Network({{features.given}, {summary, features.statistics}}, {"context", "statistics"});
  parts->forward = net::Network({{point, context, chain.probe}, {chain.value, chain.log_det}}, {"z", "log_det"});
  chain.context = context;
  parts->inverse = inverse_steps(chain);
  keep_examples(*parts, x, given, trained.held_out);
  return {Flow(parts), trained.report, 0};
}

}  // namespace

const std::vector<std::string>& flow_kind_names() {
  static const std::vector<std::string> names{"auto", "coupling", "spline", "autoregressive", "residual"};
  return names;
}

const std::vector<std::string>& summary_names() {
  static const std::vector<std::string> names{"vector", "set", "series"};
  return names;
}

const std::vector<std::string>& flow_layer_names() {
  static const std::vector<std::string> names{"auto", "dense", "conv"};
  return names;
}

FlowFit fit_flow(const io::Dataset& x, const io::Dataset& given, const FlowOptions& options) {
  validate(options, x, given);
  options.schema.require_numbers(x.row_size());
  options.given_schema.require_numbers(given.row_size());
  const std::vector<Index> rows = finite_rows(x, given);
  if (std::ssize(rows) == x.rows()) return train_flow(x, given, options);
  FlowFit fit = train_flow(x.select(rows), given.rows() > 0 ? given.select(rows) : given, options);
  fit.dropped = x.rows() - std::ssize(rows);
  return fit;
}

}  // namespace geodesica

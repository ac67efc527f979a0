#include "geodesica/flows/training.h"

#include <numbers>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/fitting/groups.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/flows/networks.h"
#include "geodesica/flows/summary.h"
#include "geodesica/io/checkpoint.h"
#include "geodesica/io/numbers.h"
#include "geodesica/net/train/supervision.h"

namespace geodesica::flows {
namespace {

using net::Value;

/// As two rows, or empty.
Matrix column_bounds(const Matrix& bounds, const io::Dataset& x, const io::Schema& schema) {
  const Index dim = x.row_size();
  if (bounds.size() == 0) return {};
  if (bounds.cols() != 2 || (bounds.rows() != 1 && bounds.rows() != dim) ||
      !(bounds.col(0).array() < bounds.col(1).array()).all()) {
    throw InputError("the bounds do not fit; give a least and then a greater value, once or for each of {} columns",
                     dim);
  }
  Matrix each = bounds.replicate(dim / bounds.rows(), 1).transpose();
  // A float32 value may be a bound that was rounded outwards.
  const Matrix allowed = x.type().bytes == 4 ? Matrix(each.cast<float>().cast<double>()) : each;
  const Survey survey(x);
  for (Index j = 0; j < dim; ++j) {
    if (!schema.columns.empty() && !schema.columns[j].categories.empty()) continue;
    if (survey.low[j] < std::min(each(0, j), allowed(0, j)) || survey.high[j] > std::max(each(1, j), allowed(1, j))) {
      throw InputError("column {} runs from {} to {}, past its bounds of {} and {}; widen them", j + 1, survey.low[j],
                       survey.high[j], each(0, j), each(1, j));
    }
  }
  return each;
}

/// The simulated observations, as the summary network takes them.
struct Simulations {
  /// Gives the observation as it was seen: with NaN where `read` has hidden a value.
  Matrix read(Index row, Random& draws, float* input) const {
    Matrix seen = given.read_exactly(std::span(&row, 1));
    Eigen::Map<FloatMatrix> values(input, 1, form.size());
    values = form.warp.apply(seen).cast<float>();
    if (hides) {
      form.hide(std::span(input, form.size()), draws);
      seen = values.array().isNaN().select(std::nan(""), seen);
    }
    form.mask(input);
    return seen;
  }

  [[nodiscard]] FloatMatrix inputs(const std::vector<Index>& rows, Random draws) const {
    FloatMatrix all(rows.size(), form.input_size());
    for (Index i = 0; i < all.rows(); ++i) read(rows[i], draws, all.row(i).data());
    return all;
  }

  const io::Dataset& given;
  const Observed& form;
  bool hides;
};

void keep_examples(Parts& parts, const io::Dataset& x, const Simulations& simulations,
                   const std::vector<Index>& held_out) {
  const Index size = parts.observed.size();
  const auto affordable = [](Index most, Index each) { return std::clamp<Index>((Index{1} << 19) / each, 16, most); };
  const std::vector<Index> rows = thin_out(held_out, affordable(1000, x.row_size() + size));
  parts.held_out = x.read_exactly(rows);
  if (size == 0) return;
  Random random(0);
  const FloatMatrix some = simulations.inputs(random.choose(affordable(4096, size / 4 + 1), x.rows()), random.fork(0));
  parts.held_out_given.resize(std::ssize(rows), size);
  std::vector<float> input(some.cols());
  for (Index i = 0; i < std::ssize(rows); ++i)
    parts.held_out_given.row(i) = simulations.read(rows[i], random, input.data());
  const Matrix statistics = parts.summary({&some})[1].cast<double>();
  const Matrix grouped = statistics.topRows(3 * statistics.rows() / 4);
  parts.landmarks = fitting::group_means(grouped, fitting::small_groups(grouped));
  const Matrix gaps =
      fitting::nearest(statistics.bottomRows(statistics.rows() - grouped.rows()), parts.landmarks, 1).distances;
  parts.reach = std::max(2 * quantile(gaps, 0.998), 0.1);
}

Matrix outputs_of(const Value& from, const Value& to, const FloatMatrix& inputs) {
  return as_rows(net::evaluate({{from}, {to}}, {inputs.data()}, inputs.rows())[0]).cast<double>();
}

/// The graph's first output for some rows, each of which `fill` writes to the inputs.
template <class Fill>
Matrix outputs_for(const net::Graph& graph, const std::vector<Index>& rows, const Fill& fill) {
  std::vector<FloatMatrix> buffers;
  for (const Value& input : graph.inputs) buffers.emplace_back(rows.size(), input->size);
  std::vector<float*> places(buffers.size());
  Random draws(0);
  for (Index i = std::ssize(rows) - 1; i >= 0; --i) {
    std::ranges::transform(buffers, places.begin(), [&](FloatMatrix& buffer) { return buffer.row(i).data(); });
    fill(rows[i], draws, places);
  }
  return as_rows(net::evaluate(graph, {places.begin(), places.end()}, std::ssize(rows))[0]).cast<double>();
}

/// The rows for training, and the simulations that only calibrate and check a posterior. On 150, its width is known to
/// 6%; of few simulations, a tenth is all that training can spare.
std::pair<std::vector<Index>, std::vector<Index>> set_aside(Index rows, bool is_posterior,
                                                            const TrainingOptions& options) {
  const Index count = std::min<Index>(std::max(rows / 20, std::min<Index>(rows / 10, 150)), 1000);
  if (!is_posterior || options.validation == 0 || count < 16) return {index_range(0, rows), {}};
  std::vector<Index> all = Random(options.seed).fork(4).shuffled(index_range(0, rows));
  std::sort(all.begin() + count, all.end());
  return {{all.begin() + count, all.end()}, {all.begin(), all.begin() + count}};
}

/// What a part of the flow is given: learned features, and fixed statistics that a regression can use.
struct Context {
  /// With an input of its own in place of the features.
  Context(const Value& learned_features, const Value& fixed) {
    if (!learned_features) return;
    whole = fixed ? net::concatenate({learned_features, fixed}, 0) : learned_features;
    input = net::input(whole->shape);
    learned = net::slice(input, 0, 0, learned_features->size);
    if (fixed) statistics = net::slice(input, 0, learned->size, fixed->size);
  }

  Value whole;  ///< What `input` stands for.
  Value input;
  Value learned;
  Value statistics;
};

/// The networks of a flow, from the observation through the discrete columns to the others. All rows are usable.
class FlowTraining {
 public:
  FlowTraining(const io::Dataset& x, const io::Dataset& given, Parts& parts, const FlowOptions& chosen, bool is_brief)
      : x_(x),
        parts_(parts),
        simulations_{given, parts.observed, chosen.missing == Missing::random},
        random_(Random(chosen.training.seed).fork(3)) {
    std::tie(trained_, unseen_) = set_aside(x.rows(), given.rows() > 0, chosen.training);
    const Matrix bounds = column_bounds(chosen.bounds, x, chosen.schema);
    parts.levels = Levels::find(x, chosen.schema, given.rows() > 0);
    others_ = x;
    const std::vector<Index> columns = parts.levels.others(x.row_size());
    if (parts.levels.size() > 0) {
      const Matrix all = x.read_exactly();
      positions_ = parts.levels.positions(all);
      if (!columns.empty()) others_ = io::Dataset::of_doubles(to_array(all(Eigen::all, columns)));
    }
    if (!columns.empty()) units_.emplace(others_, bounds.size() > 0 ? Matrix(bounds(Eigen::all, columns)) : Matrix());
    options_ = settled(chosen, units_ ? *units_ : Units(x), x.rows());
    if (given.rows() == 0) return;
    // A network on a few statistics is slow to learn their noise, so it gains from more steps.
    // So does one that must resolve a small part of the prior, as in rounds.
    if (chosen.training.epochs == 0)
      options_.training.epochs *= is_brief ? 3 : chosen.observation.values.empty() ? 1 : 2;
    const Matrix some = some_rows(given.select(thin_out(trained_, 8192)));
    Observed& form = parts.observed;
    form.warp = Warp::fit(spread_rows(some.reshaped<Eigen::RowMajor>(Eigen::AutoSize, form.channels), 8192),
                          form.channels <= max_bent);
    features_ = (is_brief ? summarize_briefly : summarize)(form, form.warp.apply(some),
                                                           2 * std::max<Index>(options_.hidden, 8), random_);
  }

  Trained run() {
    constexpr Index max_regressors = 256;
    const Context first(features_.learned, features_.learned && features_.statistics->size <= max_regressors
                                               ? features_.statistics
                                               : nullptr);
    std::optional<LevelLayers> layers;
    // The fixed maps that training starts from are fitted to these rows.
    const Index count = std::min<Index>(200'000, (Index{1} << 22) / (x_.row_size() + parts_.observed.size()) + 8);
    const std::vector<Index> rows = thin_out(trained_, count);
    Matrix known(rows.size(), 0);
    if (first.statistics)
      known = outputs_of(features_.given, features_.statistics, simulations_.inputs(rows, random_.fork(1)));
    if (parts_.levels.size() > 0) {
      const FloatMatrix some = positions_(rows, Eigen::all);
      layers.emplace(parts_.levels, LevelLayers::Given{first.learned, first.statistics, known, some}, options_.hidden,
                     random_);
      known.conservativeResize(Eigen::NoChange, known.cols() + layers->statistics->size);
      known.rightCols(layers->statistics->size) = outputs_of(layers->positions, layers->statistics, some);
    }
    const Context second =
        !layers ? first
                : Context(layers->state, first.statistics ? net::concatenate({first.statistics, layers->statistics}, 0)
                                                          : layers->statistics);
    const Value positions = layers ? layers->positions : nullptr;
    const Value point = units_ ? net::input({others_.row_size()}) : nullptr;
    std::optional<Chain> chain;
    Value loss;
    if (units_) {
      chain.emplace(point, second.learned, random_.fork(0));
      add_maps(*chain, second.statistics, first.statistics ? features_.sizes : 0, known);
      loss = net::squared_norm(chain->value) * net::scalar(0.5) - chain->log_det +
             net::scalar(0.5 * std::log(2 * std::numbers::pi) * static_cast<double>(point->size));
      if (layers) loss = net::call({{second.input}, {loss}}, {second.whole})[0];
    }
    if (layers) net::accumulate(loss, -layers->log_mass);
    const Value probe = chain ? chain->probe : nullptr;
    net::Supervision supervision{
        {{point, positions, features_.given, probe}, net::call({{first.input}, {loss}}, {first.whole})}};
    std::erase(supervision.objective.inputs, nullptr);
    const auto fill = [&](Index row, Random& draws, std::span<float* const> inputs) {
      auto next = inputs.begin();
      if (point) units_->read(others_, row, draws, *next++);
      if (positions) std::ranges::copy(positions_.row(row), *next++);
      if (features_.given) simulations_.read(row, draws, *next++);
      for (Index j = 0; probe && j < point->size; ++j) (*next)[j] = draws.uniform() < 0.5 ? -1 : 1;
    };
    supervision.fill = [&](Index i, Random& draws, std::span<float* const> inputs) {
      fill(trained_[i], draws, inputs);
    };
    supervision.identity =
        fmt::format("{} {} {} {}{}", static_cast<int>(options_.model), io::digest(x_), io::digest(simulations_.given),
                    io::digest(io::as_bytes(options_.bounds)), simulations_.hides ? " hides" : "");
    supervision.adam = {.clip = 2, .weight_decay = std::clamp(2000 / static_cast<double>(x_.rows()), 0.02, 0.3)};
    if (chain) supervision.constrain = [&] { chain->constrain(); };
    supervision.starts_fitted = true;
    const net::Values weights = net::parameters_of({supervision.objective.outputs[0]});
    const std::vector<float> start = weights.back()->parameter->values;
    net::Supervised trained = net::supervise(supervision, std::ssize(trained_), options_.training);
    for (Index& row : trained.held_out) row = trained_[row];
    parts_.kept_start = weights.back()->parameter->values == start;
    if (chain && !unseen_.empty()) {
      const Value code = layers ? net::call({{second.input}, {chain->value}}, {second.whole})[0] : chain->value;
      const net::Graph codes{supervision.objective.inputs, net::call({{first.input}, {code}}, {first.whole})};
      const double widening = needed_widening(outputs_for(codes, unseen_, fill));
      if (widening > 1) chain->rescale(RowVector::Constant(point->size, 1 / widening), RowVector::Zero(point->size));
    }

    if (features_.given)
      parts_.summary =
          net::Network({{features_.given}, {first.whole, features_.statistics}}, {"context", "statistics"});
    if (layers) {
      parts_.levels.network =
          net::Network({{positions, first.input}, {layers->log_masses, second.whole}}, {"log_masses", "context"});
    }
    if (chain) {
      std::tie(parts_.bounds, parts_.warp, parts_.whole) = std::tie(units_->bounds, units_->warp, units_->whole);
      parts_.takes_probe = probe != nullptr;
      parts_.forward = net::Network({{point, second.input, probe}, {chain->value, chain->log_det}}, {"z", "log_det"});
      chain->context = second.input;
      parts_.inverse = inverse_steps(*chain);
    }
    keep_examples(parts_, x_, simulations_, unseen_.empty() ? trained.held_out : unseen_);
    return {in_own_units(trained.report, trained.held_out), trained.report.steps * options_.training.batch};
  }

 private:
  /// `known` holds the statistics of some rows, at equal steps through all.
  void add_maps(Chain& chain, const Value& statistics, Index sizes, const Matrix& known) {
    const Value point = chain.value;
    units_->add_to(chain);
    if (options_.architecture == FlowLayers::dense && !units_->pixels) {
      const Matrix values = outputs_of(
          point, chain.value, units_->sample(others_.select(thin_out(trained_, known.rows())), known.rows(), random_));
      add_regression(chain, statistics, sizes, values, known);
    }
    add_blocks(chain, options_, units_->shape);
  }

  /// Training sees warped values, whose density differs by the warp's slopes.
  [[nodiscard]] TrainingReport in_own_units(TrainingReport report, const std::vector<Index>& held_out) const {
    if (parts_.warp.empty()) return report;
    report.loss -= parts_.warp.log_slopes(some_rows(others_)).mean();
    if (!held_out.empty()) report.validation_loss -= parts_.warp.log_slopes(others_.read_exactly(held_out)).mean();
    return report;
  }

  const io::Dataset& x_;
  Parts& parts_;
  Simulations simulations_;
  Random random_;
  std::vector<Index> trained_;  ///< The rows that fit or choose the weights.
  std::vector<Index> unseen_;
  io::Dataset others_;     ///< The columns without levels.
  FloatMatrix positions_;  ///< Of the levels.
  std::optional<Units> units_;
  FlowOptions options_;
  Features features_;
};

}  // namespace

Trained train(const io::Dataset& x, const io::Dataset& given, Parts& parts, const FlowOptions& options, bool is_brief) {
  return FlowTraining(x, given, parts, options, is_brief).run();
}

}  // namespace geodesica::flows

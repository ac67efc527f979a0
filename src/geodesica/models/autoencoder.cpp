// The autoencoder and the VAE (Kingma and Welling, 2014).

#include <fmt/format.h>
#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/models/architecture.h"
#include "geodesica/models/depth.h"
#include "geodesica/models/fit_check.h"
#include "geodesica/models/observation.h"
#include "geodesica/models/posterior.h"
#include "geodesica/net/graph/constants.h"
#include "geodesica/net/onnx/writer.h"
#include "geodesica/net/train/layers.h"
#include "geodesica/net/train/learner.h"

namespace geodesica::models {
namespace {

using namespace net;

/// The KL term's weight rises over this share of training.
constexpr double warm_up = 1.0 / 3;

/// Of so few held-out rows, one beyond the end of a curve would decide alone. So the worst quarter count as the next.
constexpr Index few_rows = 32;
/// The last phase of a model of cells takes this share of the steps, at this share of the rate.
constexpr double refit_share = 0.25;
constexpr double refit_rate = 0.5;

/// A narrow table starts from its principal components, which keeps curves and sheets from being torn apart.
Value first_codes(const Task& task, const Value& x, Index count) {
  if (task.has_pixels || task.options.likelihood != Likelihood::gaussian) return scalar(0);
  Matrix axes = scaled_axes(task.sample(4096), count, task.options.training.seed);
  for (auto axis : axes.rowwise()) axis /= std::max(axis.squaredNorm(), 1e-2);
  return dense(x, net::as_constant(axes), true);
}

/// A covariate may shift each output by itself, and may also change what a code does to it.
Value decoded(const Architecture& architecture, const Value& z, const Value& covariates, Random& random) {
  if (!covariates) return architecture.up(z, silu, random, 0.5);
  const Value output = architecture.up(concatenate({z, covariates}, 0), silu, random, 0.5);
  return output + linear_layer(covariates * scalar(8), output->size, random, 0.01);
}

}  // namespace

Generator train_autoencoder(const Task& task) {
  const FitOptions& options = task.options;
  const bool variational = options.model == Model::vae;
  const bool wide = task.size >= 256;
  // Past about 60 epochs, a model of few cells learns their noise.
  const Index wide_steps = task.depth > 0 ? std::clamp<Index>(60 * task.data.rows() / 128, 500, 2000) : 2000;
  const TrainingOptions training =
      with_defaults(options.training, task.data.rows(), 128, wide ? 1.5e-3 : 4e-3, wide ? wide_steps : 4000);
  const Architecture architecture(task, wide && task.depth == 0 ? Shape{512, 256}
                                        : task.size >= 32       ? Shape{128, 128}
                                                                : Shape{64, 64});
  Random random = Random(training.seed).fork(3);

  const Value x = input({task.size});
  const Index coordinates = options.dim + (options.latent == Latent::sphere ? 1 : 0);
  const Value noise = input({coordinates});
  const Value kl_weight = input({1});
  // With size factors, the encoder learns from thinned counts.
  const Value shown = task.depth > 0 ? input({task.size}) : x;
  const Value log_size = task.depth > 0 ? input({1}) : nullptr;
  const Value covariates = task.covariates.cols() > 0 ? input({task.covariates.cols()}) : nullptr;
  const Value seen = encoder_input(task, shown);
  const Value features = architecture.down(seen, silu, random);
  const Value place =
      linear_layer(features, coordinates, random, task.has_pixels || options.latent == Latent::sphere ? 1 : 0.1) +
      first_codes(task, seen, coordinates);
  // An autoencoder's codes would drift to any size without a slight pull.
  const auto [code, drawn, penalty] = variational ? posterior(options.latent, place, features, noise, random)
                                                  : Posterior{place, place, squared_norm(place) * scalar(1e-4)};
  const Value z = input({coordinates});
  const Observation observed =
      observe(task, decoded(architecture, decoder_input(options.latent, z), covariates, random), x, log_size);
  const Value loss = call({{z}, {observed.loss}}, {drawn})[0] + penalty * kl_weight;
  Values inputs{x, noise, kl_weight};
  if (log_size) inputs.insert(inputs.end(), {shown, log_size});
  if (covariates) inputs.push_back(covariates);

  const Values parameters = parameters_of({loss});
  Learner learner({inputs, {loss}}, parameters, training.batch);
  const auto rows_of = [&](std::span<const Index> rows, const Random& draws, double weight, bool thins = true) {
    return [&task, rows, draws, weight, thins, coordinates](Index row, std::span<float* const> slots) {
      task.given.read(rows[row], slots[0]);
      Random own = draws.fork(row);
      own.fill_normal(slots[1], coordinates);
      *slots[2] = static_cast<float>(weight * task.options.beta);
      if (task.depth > 0) {
        thins ? thin(std::span(slots[0], task.size), own, slots[3])
              : static_cast<void>(std::copy_n(slots[0], task.size, slots[3]));
        *slots[4] = static_cast<float>(std::log(std::max(task.size_factors[rows[row]], 1e-6)));
      }
      if (task.covariates.cols() > 0) std::ranges::copy(task.covariates.row(rows[row]), slots.back());
    };
  };
  Lesson lesson{parameters, {learner.adam().state()}, task.identity()};
  lesson.learn = [&](const Batch& batch) {
    return learner.step(
        batch.number, batch.rate, std::ssize(batch.rows),
        rows_of(batch.rows, batch.random, variational ? std::min(1.0, 0.02 + batch.done / warm_up) : 1))[0];
  };
  lesson.assess = [&](std::span<const Index> rows) {
    if (std::ssize(rows) > few_rows) return learner.evaluate(std::ssize(rows), rows_of(rows, random, 1))[0];
    Vector losses(rows.size());
    for (Index k = 0; k < losses.size(); ++k)
      losses[k] = learner.evaluate(1, rows_of(rows.subspan(k, 1), random.fork(k), 1))[0];
    return losses.cwiseMin(quantile(losses, 0.75)).mean();
  };
  lesson.tops_up = !task.is_picture && !task.has_pixels;
  lesson.warm_up = variational ? warm_up : 0;
  const std::vector<Index> probes = thin_out(index_range(0, task.data.rows()), 64);
  // The first loss tells one recipe from another.
  lesson.identity += fmt::to_string(learner.evaluate(std::ssize(probes), rows_of(probes, random, 1))[0]);

  Generator generator;
  generator.training = train(lesson, task.data.rows(), training);
  if (task.depth > 0) {
    // The decoder has seen only blurred codes of thinned counts. It now learns the counts at the codes that cells get.
    const Values own = parameters_of({observed.poisson_loss});
    Learner refit({inputs, {call({{z}, {observed.poisson_loss}}, {call(freeze({{shown}, {code}}), {shown})[0]})[0]}},
                  own, training.batch);
    Lesson last{own, {}, "", [&](const Batch& batch) {
                  return refit.step(batch.number, batch.rate, std::ssize(batch.rows),
                                    rows_of(batch.rows, batch.random, 0, false))[0];
                }};
    last.assess = [&](std::span<const Index> rows) {
      return refit.evaluate(std::ssize(rows), rows_of(rows, random, 0, false))[0];
    };
    last.tops_up = true;
    TrainingOptions brief = training;
    brief.epochs = std::max<Index>(std::lround(refit_share * generator.training.epochs), 1);
    brief.learning_rate *= refit_rate;
    brief.checkpoint.clear();
    train(last, task.data.rows(), brief);
  }
  const auto [trained, held_out] = split_rows(task.data.rows(), training, lesson.tops_up);
  if (lesson.tops_up && !held_out.empty() && !task.is_mixed && options.metric.keys().empty() &&
      options.likelihood != Likelihood::bernoulli) {
    const std::vector<Index> some = thin_out(held_out, std::clamp<Index>((Index{1} << 21) / task.size, 32, 1024));
    const FloatMatrix rows = task.data.read(some);
    const FloatMatrix known = covariates ? FloatMatrix(task.covariates(some, Eigen::all)) : FloatMatrix();
    Graph round_trip{{shown}, {call({{z}, {observed.mean}}, {code})[0]}};
    std::vector<const float*> given{rows.data()};
    if (covariates) round_trip.inputs.push_back(covariates);
    if (covariates) given.push_back(known.data());
    generator.explained =
        explained_share(task, trained, some, as_rows(evaluate(freeze(round_trip), given, rows.rows())[0]));
  }
  generator.wants_std = options.likelihood == Likelihood::gaussian;
  const Value mean =
      covariates ? call(freeze({{covariates}, {observed.mean}}), {filled(covariates->shape, 0)})[0] : observed.mean;
  generator.parts.decoders = {onnx::export_graph({{z}, {reshape(mean, task.shape)}}, "z", {"mean"})};
  generator.parts.encoder = onnx::export_graph({{shown}, {code}}, "x", {"z"});
  generator.parts.likelihood = options.likelihood;
  generator.parts.latent = options.latent;
  if (observed.dispersion) generator.parts.dispersion = values_of(observed.dispersion);
  return generator;
}

}  // namespace geodesica::models

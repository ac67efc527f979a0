// The autoencoder and the VAE (Kingma and Welling, 2014).

#include <fmt/format.h>
#include "geodesica/core/indices.h"
#include "geodesica/models/architecture.h"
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

/// A narrow table starts from its principal components, which keeps curves and sheets from being torn apart.
Value first_codes(const Task& task, const Value& x, Index count) {
  if (task.is_image || task.options.likelihood != Likelihood::gaussian) return scalar(0);
  Matrix axes = scaled_axes(task.sample(4096), count, task.options.training.seed);
  for (auto axis : axes.rowwise()) axis /= std::max(axis.squaredNorm(), 1e-2);
  return dense(x, net::as_constant(axes), true);
}

}  // namespace

Generator train_autoencoder(const Task& task) {
  const FitOptions& options = task.options;
  const bool variational = options.model == Model::vae;
  const bool wide = task.size >= 256;
  const TrainingOptions training =
      with_defaults(options.training, task.data.rows(), 128, wide ? 1.5e-3 : 4e-3, wide ? 2000 : 4000);
  const Architecture architecture(task, wide ? Shape{512, 256} : task.size >= 32 ? Shape{128, 128} : Shape{64, 64});
  Random random = Random(training.seed).fork(3);

  const Value x = input({task.size});
  const Index coordinates = options.dim + (options.latent == Latent::sphere ? 1 : 0);
  const Value noise = input({coordinates});
  const Value kl_weight = input({1});
  const Value seen = encoder_input(task, x);
  const Value features = architecture.down(seen, silu, random);
  const Value place =
      linear_layer(features, coordinates, random, task.is_image || options.latent == Latent::sphere ? 1 : 0.1) +
      first_codes(task, seen, coordinates);
  // An autoencoder's codes would drift to any size without a slight pull.
  const auto [code, drawn, penalty] = variational ? posterior(options.latent, place, features, noise, random)
                                                  : Posterior{place, place, squared_norm(place) * scalar(1e-4)};
  const Value z = input({coordinates});
  const Observation observed = observe(task, architecture.up(decoder_input(options.latent, z), silu, random, 0.5), x);
  const Value loss = call({{z}, {observed.loss}}, {drawn})[0] + penalty * kl_weight;

  const Values parameters = parameters_of({loss});
  Learner learner({{x, noise, kl_weight}, {loss}}, parameters, training.batch);
  const auto rows_of = [&](std::span<const Index> rows, const Random& draws, double weight) {
    return [&task, rows, draws, weight, coordinates](Index row, std::span<float* const> inputs) {
      task.given.read(rows[row], inputs[0]);
      draws.fork(row).fill_normal(inputs[1], coordinates);
      *inputs[2] = static_cast<float>(weight * task.options.beta);
    };
  };
  Lesson lesson{parameters, {learner.adam().state()}, task.identity()};
  lesson.learn = [&](const Batch& batch) {
    return learner.step(
        batch.number, batch.rate, std::ssize(batch.rows),
        rows_of(batch.rows, batch.random, variational ? std::min(1.0, 0.02 + batch.done / warm_up) : 1))[0];
  };
  lesson.assess = [&](std::span<const Index> rows) {
    return learner.evaluate(std::ssize(rows), rows_of(rows, random, 1))[0];
  };
  lesson.warm_up = variational ? warm_up : 0;
  // The first loss tells one recipe from another.
  lesson.identity += fmt::to_string(lesson.assess(thin_out(index_range(0, task.data.rows()), 64)));

  Generator generator;
  generator.training = train(lesson, task.data.rows(), training);
  generator.wants_std = options.likelihood == Likelihood::gaussian;
  generator.parts.decoders = {onnx::export_graph({{z}, {reshape(observed.mean, task.shape)}}, "z", {"mean"})};
  generator.parts.encoder = onnx::export_graph({{x}, {code}}, "x", {"z"});
  generator.parts.likelihood = options.likelihood;
  generator.parts.latent = options.latent;
  if (observed.dispersion) generator.parts.dispersion = values_of(observed.dispersion);
  return generator;
}

}  // namespace geodesica::models

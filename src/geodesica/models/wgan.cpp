// A Wasserstein GAN with a gradient penalty (Gulrajani et al., 2017). Its generator is g(z) = f(z) + U·√λ·z + b
// (Eq. 10): f is bounded, so far from the data g goes on along the principal axes and the metric does not vanish.

#include "geodesica/models/architecture.h"
#include "geodesica/net/graph/constants.h"
#include "geodesica/net/graph/differentiate.h"
#include "geodesica/net/onnx/writer.h"
#include "geodesica/net/train/layers.h"
#include "geodesica/net/train/learner.h"

namespace geodesica::models {
namespace {

using namespace net;

constexpr AdamOptions adam{0.5, 0.9};
constexpr Index critic_steps = 3;

/// The critic's loss, then its estimate of the Wasserstein distance. Its slope is held under 1 between the two rows.
Values critic_losses(const Graph& critic, const Value& real, const Value& fake, const Value& share, double penalty) {
  const Value between = fake + (real - fake) * share;
  const Values slope = vjp(critic, {filled({1}, 1)});
  const Value steepness = map(Function::sqrt, squared_norm(call({critic.inputs, slope}, {between})[0]) + scalar(1e-12));
  const Value excess = map(Function::relu, steepness - scalar(1));
  const Value distance = call(critic, {real})[0] - call(critic, {fake})[0];
  return {excess * excess * scalar(penalty) - distance, distance};
}

}  // namespace

Generator train_wgan(const Task& task) {
  const Index dim = task.options.dim;
  const bool wide = task.size >= 256;
  const TrainingOptions training =
      with_defaults(task.options.training, task.data.rows(), wide ? 64 : 256, wide ? 5e-4 : 2e-3, 3000);
  const Architecture architecture(task, wide ? Shape{256, 128} : Shape{64, 64, 64});
  Random random = Random(training.seed).fork(3);

  const Value z = input({dim});
  const Value bend = architecture.up(z, [](const Value& h) { return map(Function::tanh, h); }, random, 0.1);
  const Value fake = bend + dense(z, net::as_constant(scaled_axes(task.sample(4096), dim, training.seed)));
  const Value judged = input({task.size});
  const Value features =
      architecture.down(judged, [](const Value& h) { return map(Function::leaky_relu, h, 0.2F); }, random);
  const Graph critic{{judged}, {linear_layer(features, 1, random)}};

  const Value x = input({task.size});
  const Value share = input({1});
  const double penalty = std::sqrt(static_cast<double>(task.size));
  Learner judge({{z, x, share}, critic_losses(critic, task.standardize(x), fake, share, penalty)},
                parameters_of(critic.outputs), training.batch, adam);
  Learner forger({{z}, {-call(critic, {fake})[0]}}, parameters_of({fake}), training.batch, adam);

  Lesson lesson{parameters_of(call(critic, {fake})), {judge.adam().state(), forger.adam().state()}, task.identity()};
  lesson.learn = [&](const Batch& batch) {
    const Index rows = std::ssize(batch.rows);
    double distance = 0;
    for (Index round = 0; round < critic_steps; ++round) {
      distance = judge.step(batch.number * critic_steps + round, batch.rate, rows,
                            [&](Index row, std::span<float* const> inputs) {
                              Random draws = batch.random.fork(round).fork(row);
                              draws.fill_normal(inputs[0], dim);
                              task.data.read(round == 0 ? batch.rows[row] : draws.below(task.data.rows()), inputs[1]);
                              *inputs[2] = static_cast<float>(draws.uniform());
                            })[1];
    }
    forger.step(batch.number, batch.rate, rows, [&](Index row, std::span<float* const> inputs) {
      batch.random.fork(critic_steps).fork(row).fill_normal(inputs[0], dim);
    });
    return distance;
  };

  Generator generator;
  generator.training = train(lesson, task.data.rows(), training);
  generator.parts.decoders = {onnx::export_graph({{z}, {reshape(task.restore(fake), task.shape)}}, "z", {"mean"})};
  generator.parts.codes = random.normals(2048, dim);
  generator.parts.scales = task.scales;
  return generator;
}

}  // namespace geodesica::models

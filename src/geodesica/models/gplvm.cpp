// A sparse GP-LVM (Lawrence, 2005): the codes of a sample, the inducing points and the noise maximize the bound.

#include "geodesica/core/algebra.h"
#include "geodesica/fitting/kmeans.h"
#include "geodesica/latent/process_kernels.h"
#include "geodesica/models/generator.h"
#include "geodesica/models/sparse_bound.h"
#include "geodesica/net/graph/constants.h"
#include "geodesica/net/graph/ops.h"
#include "geodesica/net/onnx/writer.h"
#include "geodesica/net/train/adam.h"

namespace geodesica::models {
namespace {

constexpr Index max_rows = 2000;
constexpr Index max_columns = 64;
/// Of the noise, in units of the data's variance.
constexpr double max_log_precision = 7;

std::vector<float> flattened(const SparseProcess& process) {
  std::vector<float> values{static_cast<float>(process.log_variance), static_cast<float>(process.log_precision)};
  for (const Matrix* part : {&process.codes, &process.inducing})
    values.insert(values.end(), part->data(), part->data() + part->size());
  return values;
}

void unflatten(const std::vector<float>& values, SparseProcess& process) {
  process.log_variance = values[0];
  process.log_precision = std::min<double>(values[1], max_log_precision);
  std::copy_n(&values[2], process.codes.size(), process.codes.data());
  std::copy_n(&values[2 + process.codes.size()], process.inducing.size(), process.inducing.data());
}

}  // namespace

Generator train_gplvm(const Task& task) {
  const Index dim = task.options.dim;
  const std::uint64_t seed = task.options.training.seed;
  const FloatMatrix sample = task.sample(max_rows);
  const Matrix rows = sample.cast<double>();
  const Matrix axes = scaled_axes(sample, std::max(dim, std::min(max_columns, task.size)), seed);
  const Vector spreads = axes.rowwise().norm().cwiseMax(1e-6);
  const Matrix components = product(rows, axes.transpose()) * spreads.cwiseInverse().asDiagonal();
  const Targets targets{components, static_cast<double>(task.size), rows.squaredNorm()};

  // The kernel's length is 1, so the codes' spread says how much the decoder bends.
  const auto breadth = std::sqrt(2 / static_cast<double>(std::max<Index>(dim, 2)));
  SparseProcess process{
      breadth / spreads[0] * components.leftCols(dim) + 0.01 * Random(seed).normals(rows.rows(), dim), {}, 0, 2};
  process.inducing = fitting::kmeans(process.codes, task.options.inducing, seed).centers;
  std::vector<float> start = flattened(process);
  const Index count = std::ssize(start);
  const net::Value unknowns = net::parameter({count}, std::move(start));
  net::Adam adam({unknowns});
  net::Lesson lesson{{unknowns}, {adam.state()}, task.identity()};
  lesson.learn = [&](const net::Batch& batch) {
    unflatten(unknowns->parameter->values, process);
    SparseBound bound = sparse_bound(process, targets);
    bound.gradient.codes -= process.codes;
    std::vector<float> gradient = flattened(bound.gradient);
    for (float& value : gradient) value = -value;
    adam.step(batch.number, batch.rate, {{gradient.data()}});
    return (process.codes.squaredNorm() / 2 - bound.value) / static_cast<double>(rows.rows());
  };
  TrainingOptions training = task.options.training;
  training.batch = rows.rows();
  Generator generator;
  generator.training = net::train(lesson, rows.rows(), net::with_defaults(training, rows.rows(), 0, 0.04, 400));

  unflatten(unknowns->parameter->values, process);
  const SparseBound bound = sparse_bound(process, targets);
  const double variance = std::exp(process.log_variance);
  // The stored codes have a spread of 1, as those of the other models.
  const double unit = std::sqrt(process.codes.cwiseAbs2().mean());
  const GaussianProcess gp{process.inducing / unit, 1 / unit, symmetric_power(variance * bound.explained, 0.5),
                           std::sqrt(variance) * task.scales};
  const net::Value z = net::input({dim});
  const net::Value mean =
      task.restore(net::dense(process_kernels(gp, z), net::as_constant(variance * product(bound.regression, rows))));
  generator.parts.decoders = {onnx::export_graph({{z}, {net::reshape(mean, task.shape)}}, "z", {"mean"})};
  generator.parts.codes = process.codes / unit;
  generator.parts.process = gp;
  generator.parts.scales = task.scales;
  return generator;
}

}  // namespace geodesica::models

// Probabilistic PCA (Tipping and Bishop, 1999), as Eq. 10 without its network: the codes are whitened components.

#include "geodesica/core/algebra.h"
#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/models/generator.h"
#include "geodesica/net/graph/constants.h"
#include "geodesica/net/graph/ops.h"
#include "geodesica/net/onnx/writer.h"

namespace geodesica::models {
namespace {

using net::as_constant;

/// What each covariate adds to each value, by least squares.
Matrix covariate_effects(const Task& task) {
  const Matrix given = task.covariates.cast<double>();
  const Matrix centered = given.rowwise() - RowVector(given.colwise().mean());
  Matrix sums = Matrix::Zero(given.cols(), task.size);
  for (Index first = 0; first < given.rows(); first += 1024) {
    const std::vector<Index> rows = index_range(first, std::min(first + 1024, given.rows()));
    sums += product(centered(rows, Eigen::all).transpose(), task.data.read_exactly(rows));
  }
  return product(symmetric_power(product(centered.transpose(), centered), -1, 1e-6), sums);
}

/// In the `units`, and without the `effects`, which may be empty.
io::Dataset plain_rows(const Task& task, const RowVector& units, const Matrix& effects) {
  if (!task.is_standardized && effects.size() == 0) return task.data;
  FloatMatrix rows = task.data.read(0, task.data.rows());
  for (Index i = 0; i < rows.rows() && effects.size() > 0; ++i)
    rows.row(i) -= task.covariates.row(i).cast<double>().lazyProduct(effects).cast<float>();
  rows.array().rowwise() /= units.cast<float>().array();
  return io::Dataset::of(std::move(rows));
}

Generator linear_generator(const Task& task, bool is_probabilistic) {
  const Index dim = task.options.dim;
  if (is_probabilistic && dim > task.size)
    throw InputError("the data has {} column(s); choose a dimension up to that", task.size);
  if (task.is_standardized && task.data.pattern() != nullptr && is_probabilistic)
    throw InputError("a ppca cannot standardize a sparse matrix; scale its columns first, or choose vae");
  const RowVector units = task.is_standardized ? task.scales : RowVector::Ones(task.size);
  const Matrix effects = task.covariates.size() > 0 ? covariate_effects(task) : Matrix();
  const auto [middle, axes, variances, total] = fitting::principal_components(
      plain_rows(task, units, effects), std::min(dim, task.size), task.options.training.seed, 8);
  const RowVector mean = middle.cwiseProduct(units);
  const Index rank = (variances.array() > 1e-14 * variances[0]).count();
  if (is_probabilistic && rank < dim) {
    throw InputError("the data varies in {} direction(s); choose a dimension up to that, or give {}", rank,
                     switch_option("standardize"));
  }
  // As in scikit-learn, the noise is the mean of the other eigenvalues that the rows can show.
  const Index others = std::min(task.size, task.data.rows()) - dim;
  const double noise = others > 0 ? std::max(total - variances.sum(), 0.0) / static_cast<double>(others) : 0;
  const Vector spreads = variances.head(rank).cwiseSqrt();
  Matrix up = Matrix::Zero(dim, task.size);
  Matrix down = up;
  up.topRows(rank) = spreads.asDiagonal() * axes.topRows(rank) * units.asDiagonal();
  down.topRows(rank) = spreads.cwiseInverse().asDiagonal() * axes.topRows(rank) * units.cwiseInverse().asDiagonal();

  const net::Value z = net::input({dim});
  const net::Value given = net::input({task.size + effects.rows()});
  net::Value x = given;
  if (effects.size() > 0)
    x = net::slice(given, 0, 0, task.size) -
        net::dense(net::slice(given, 0, task.size, effects.rows()), as_constant(effects));
  net::Graph decoder{{z}, {net::reshape(net::dense(z, as_constant(up), false, as_constant(mean)), task.shape)}};
  std::vector<std::string> outputs{"mean"};
  if (is_probabilistic) {
    outputs.emplace_back("std");
    decoder.outputs.push_back(net::reshape(
        net::dense(z, net::filled({dim, task.size}, 0), false, net::as_values(std::sqrt(noise) * units)), task.shape));
  }
  Generator generator{.training = {.loss = std::nan(""), .validation_loss = std::nan("")},
                      .wants_std = !is_probabilistic,
                      .takes_covariates = effects.size() > 0};
  generator.parts.decoders = {onnx::export_graph(decoder, "z", outputs)};
  generator.parts.encoder = onnx::export_graph(
      {{given}, {net::dense(x - as_constant(mean, {task.size}), as_constant(down), true)}}, "x", {"z"});
  return generator;
}

}  // namespace

Generator fit_ppca(const Task& task) { return linear_generator(task, true); }
Generator fit_principal_components(const Task& task) { return linear_generator(task, false); }

}  // namespace geodesica::models

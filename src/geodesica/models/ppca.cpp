// Probabilistic PCA (Tipping and Bishop, 1999), as Eq. 10 without its network: the codes are whitened components.

#include "geodesica/core/error.h"
#include "geodesica/models/generator.h"
#include "geodesica/net/graph/constants.h"
#include "geodesica/net/graph/ops.h"
#include "geodesica/net/onnx/writer.h"

namespace geodesica::models {

using net::as_constant;

Generator fit_ppca(const Task& task) {
  const Index dim = task.options.dim;
  if (dim > task.size) throw InputError("the data has {} column(s); choose a dimension up to that", task.size);
  if (task.is_standardized && task.data.pattern() != nullptr)
    throw InputError("a ppca cannot standardize a sparse matrix; scale its columns first, or choose vae");
  const RowVector units = task.is_standardized ? task.scales : RowVector::Ones(task.size);
  const io::Dataset data =
      task.is_standardized
          ? io::Dataset::of(task.data.read(0, task.data.rows()) * units.cwiseInverse().cast<float>().asDiagonal())
          : task.data;
  const auto [middle, axes, variances, total] = fitting::principal_components(data, dim, task.options.training.seed, 8);
  const RowVector mean = middle.cwiseProduct(units);
  if (const Index rank = (variances.array() > 1e-14 * variances[0]).count(); rank < dim) {
    throw InputError("the data varies in {} direction(s); choose a dimension up to that, or give {}", rank,
                     switch_option("standardize"));
  }
  // As in scikit-learn, the noise is the mean of the other eigenvalues that the rows can show.
  const Index others = std::min(task.size, task.data.rows()) - dim;
  const double noise = others > 0 ? std::max(total - variances.sum(), 0.0) / static_cast<double>(others) : 0;
  const Vector spreads = variances.cwiseSqrt();

  const net::Value z = net::input({dim});
  const net::Value x = net::input({task.size});
  const net::Value decoded =
      net::dense(z, as_constant(spreads.asDiagonal() * axes * units.asDiagonal()), false, as_constant(mean));
  const net::Value std =
      net::dense(z, net::filled({dim, task.size}, 0), false, net::as_values(std::sqrt(noise) * units));
  const net::Value code =
      net::dense(x - as_constant(mean, {task.size}),
                 as_constant(spreads.cwiseInverse().asDiagonal() * axes * units.cwiseInverse().asDiagonal()), true);
  Generator generator{.training = {.loss = std::nan(""), .validation_loss = std::nan("")}};
  generator.parts.decoders = {onnx::export_graph(
      {{z}, {net::reshape(decoded, task.shape), net::reshape(std, task.shape)}}, "z", {"mean", "std"})};
  generator.parts.encoder = onnx::export_graph({{x}, {code}}, "x", {"z"});
  return generator;
}

}  // namespace geodesica::models

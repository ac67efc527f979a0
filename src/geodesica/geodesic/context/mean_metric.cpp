#include "geodesica/geodesic/context/mean_metric.h"

#include "geodesica/core/random.h"
#include "geodesica/geodesic/metric.h"

namespace geodesica {
namespace {

/// Of the mean eigenvalue. It keeps steps along a nearly ignored latent within the range of the codes. Without codes
/// the latents' scales are unknown, and the floor only keeps the metric regular.
constexpr double eigenvalue_floor = 0.02;
constexpr double least_eigenvalue = 1e-4;

}  // namespace

// As many rows as two or three pairs take. On the accuracy benchmark, more tensors save no steps.
Index MeanMetric::tensor_count(Index dim) { return std::min<Index>(512 / dim, 16); }

MeanMetric MeanMetric::of(Index dim, const Matrix& tensors, const RowVector& deviations) {
  const bool has_units = deviations.size() > 0;
  const RowVector units = has_units ? deviations : RowVector::Ones(dim);
  Matrix sum;
  for (Index i = 0; i < tensors.rows(); ++i) {
    const Matrix tensor = units.asDiagonal() * tensor_at(tensors, i) * units.asDiagonal();
    if (!(tensor.trace() > 0 && tensor.allFinite())) continue;
    sum = sum.size() > 0 ? Matrix(sum + tensor / tensor.trace()) : tensor / tensor.trace();
  }
  RowVector sideways = Random(1).normals(1, dim);
  Spectrum axes;
  if (sum.size() > 0) {
    axes = spectrum(sum * (static_cast<double>(dim) / sum.trace()));
    const Eigen::ArrayXd raised = axes.values.array().max(0) + (has_units ? eigenvalue_floor : least_eigenvalue);
    sideways = product(sideways.cwiseProduct((axes.values.array() / raised).matrix().transpose()), axes.vectors);
    axes.values = raised;
  }
  const ConstantMetric form(units.cwiseInverse(), axes, 1);
  return {form, form.unwhiten(sideways.normalized())};
}

}  // namespace geodesica

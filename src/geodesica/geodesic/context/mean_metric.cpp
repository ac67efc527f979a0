#include "geodesica/geodesic/context/mean_metric.h"

#include "geodesica/core/random.h"

namespace geodesica {
namespace {

/// Of the mean eigenvalue. It keeps steps along a nearly ignored latent within the range of the codes. Without codes
/// the latents' scales are unknown, and the floor only keeps the metric regular.
constexpr double eigenvalue_floor = 0.02;
constexpr double least_eigenvalue = 1e-4;

/// The products that a sketch is made of, and those that show how much of the trace it has missed. On a StyleGAN's
/// first layers, such a sketch lowers the condition number tenfold, and a whole tensor seventyfold.
constexpr Index sketched = 40;
constexpr Index held_out = 4;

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

// Nyström's approximation: with Y = Ω·M for random rows Ω, M is about Yᵀ·(Ω·Yᵀ)⁻¹·Y.
MeanMetric MeanMetric::sketch(const Metric& metric, const RowVector& point, const RowVector& deviations) {
  const Index dim = metric.dim();
  const Matrix probes = Random(0).normals(sketched + held_out, dim);
  const Matrix images =
      metric.apply(point.replicate(probes.rows(), 1), probes * deviations.asDiagonal()) * deviations.asDiagonal();
  const double mean = probes.cwiseProduct(images).sum() / static_cast<double>(probes.size());
  if (!(mean > 0 && images.allFinite())) return of(dim, {}, deviations);
  const Matrix y = images / mean;
  const Matrix core = product(probes.topRows(sketched), y.topRows(sketched).transpose());
  // Float32 products leave about 10⁻⁶ of the trace in each direction, also where M is singular.
  const Matrix factor =
      product(symmetric_power((core + core.transpose()) / 2, -0.5, 1e-5 * core.trace()), y.topRows(sketched));
  Spectrum axes = spectrum(product(factor, factor.transpose()));
  const Index kept = (axes.values.array() > eigenvalue_floor).count();
  axes = {axes.values.head(kept), product(axes.vectors.topRows(kept), factor).rowwise().normalized()};
  const double missed = probes.bottomRows(held_out).cwiseProduct(y.bottomRows(held_out)).sum() -
                        product(probes.bottomRows(held_out), factor.transpose()).squaredNorm();
  const double others = std::max(missed, 0.0) / static_cast<double>(held_out * dim) + eigenvalue_floor;
  axes.values.array() += others;
  const ConstantMetric form(deviations.cwiseInverse(), axes, others);
  return {form, form.unwhiten(y.row(0).normalized())};
}

}  // namespace geodesica

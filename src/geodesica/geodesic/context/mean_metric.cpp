#include "geodesica/geodesic/context/mean_metric.h"

#include "geodesica/core/points.h"
#include "geodesica/core/random.h"

namespace geodesica {
namespace {

/// Of the mean eigenvalue. It keeps steps along a nearly ignored latent within the range of the codes. Without codes
/// the latents' scales are unknown, and the floor only keeps the metric regular.
constexpr double eigenvalue_floor = 0.002;
constexpr double least_eigenvalue = 1e-4;

/// The products that a sketch is first made of, and those that show how much of the trace it has missed. On a
/// StyleGAN's first layers, such a sketch lowers the condition number tenfold, and a whole tensor seventyfold.
constexpr Index first_sketched = 40;
constexpr Index held_out = 4;
/// The tensor at one point has weak directions that are stiff at the next, which costs a path several times its steps.
constexpr Index sketched_points = 3;
/// More axes would make each product with a sketch cost more than a row of a small decoder.
constexpr Index most_sketched = 320;

/// A tensor with the mean eigenvalue 1, as some axes and one eigenvalue for all other directions.
struct Sketch {
  Spectrum axes;
  double others;
};

// Nyström's approximation: with Y = Ω·M for random rows Ω, M is about Yᵀ·(Ω·Yᵀ)⁻¹·Y.
Sketch nystrom(ConstMatrixView probes, const Matrix& y) {
  const Index used = y.rows() - held_out;
  const Matrix core = product(probes.topRows(used), y.topRows(used).transpose());
  // Float32 products leave about 10⁻⁶ of the trace in each direction, also where M is singular.
  const Matrix factor =
      product(symmetric_power((core + core.transpose()) / 2, -0.5, 1e-5 * core.trace()), y.topRows(used));
  const Spectrum axes = spectrum(product(factor, factor.transpose()));
  const Index kept = (axes.values.array() > eigenvalue_floor).count();
  const double missed = probes.bottomRows(held_out).cwiseProduct(y.bottomRows(held_out)).sum() -
                        product(probes.bottomRows(held_out), factor.transpose()).squaredNorm();
  const double others = std::max(missed, 0.0) / static_cast<double>(held_out * y.cols()) + eigenvalue_floor;
  return {{axes.values.head(kept).array() + others, product(axes.vectors.topRows(kept), factor).rowwise().normalized()},
          others};
}

}  // namespace

// As many rows as two or three pairs take. On the accuracy benchmark, more tensors save no steps. Where that is a
// single tensor, its dim² for each product and dim³ for its axes cost more than the steps that it saves over a sketch.
Index MeanMetric::tensor_count(Index dim) { return dim > 256 ? 0 : std::min<Index>(512 / dim, 16); }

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
    axes.values = raised / raised.mean();
  }
  const ConstantMetric form(units.cwiseInverse(), axes, 1);
  return {form, form.unwhiten(sideways.normalized())};
}

// The directions that a sketch has missed may be as stiff as its weakest axis, and each of them then costs every path
// steps of its own. So it doubles until that axis is within twice the others, or has cost half of a whole tensor.
MeanMetric MeanMetric::sketch(const Metric& metric, const Matrix& codes, const RowVector& deviations) {
  const Index dim = metric.dim();
  const Index points = std::min(codes.rows(), sketched_points);
  Random random(0);
  Matrix probes(0, dim);
  Matrix images(0, dim);
  for (Index used = first_sketched;; used *= 2) {
    const Matrix more = random.normals(used + held_out - probes.rows(), dim);
    probes = stack_rows(probes, more);
    Matrix sum = Matrix::Zero(more.rows(), dim);
    for (const auto& point : codes.topRows(points).rowwise())
      sum += metric.apply(point.replicate(more.rows(), 1), more * deviations.asDiagonal());
    images = stack_rows(images, sum * deviations.asDiagonal());
    const double mean = probes.cwiseProduct(images).sum() / static_cast<double>(probes.size());
    if (!(mean > 0 && images.allFinite())) return of(dim, {}, deviations);
    const auto [axes, others] = nystrom(probes, images / mean);
    const bool is_whole = axes.values.size() < used || axes.values[used - 1] < 2 * others;
    if (!is_whole && 2 * used <= std::min(dim / 2 / sketched_points, most_sketched)) continue;
    const ConstantMetric form(deviations.cwiseInverse(), axes, others);
    return {form, form.unwhiten(images.row(0).normalized())};
  }
}

}  // namespace geodesica

#include "geodesica/geodesic/context/code_region.h"

#include "geodesica/core/parallel.h"
#include "geodesica/core/quantile.h"
#include "geodesica/core/random.h"
#include "geodesica/fitting/pca.h"

namespace geodesica {
namespace {

/// Variances from this many codes are within about 2%.
constexpr Index sampled_codes = 4096;
/// A code is outlying at this many times the radius that holds 90% of them. For normal codes that is past 4.9 standard
/// deviations in one dimension, and farther in more.
constexpr double outlying = 3;
/// Fewer codes than this do not show where their 90% end, and all count.
constexpr Index fewest_judged = 10;
/// Keeps the covariance regular when the codes lie in a subspace.
constexpr double diagonal_share = 0.01;
/// Past this many principal axes, the others share one variance, so that a product stays linear in the dimension.
constexpr Index max_axes = 256;

/// A value that is among them, so that an outlier beside it does not count.
double ninth_decile(const Vector& values) {
  const auto last = static_cast<double>(values.size() - 1);
  return quantile(values, std::floor(0.9 * last) / last);
}

std::vector<Index> bulk_rows(const Matrix& codes) {
  std::vector<Index> rows = Random(0).choose(codes.rows(), codes.rows());
  if (codes.rows() < fewest_judged) return rows;
  const std::vector<Index> some(rows.begin(), rows.begin() + std::min(codes.rows(), sampled_codes));
  RowVector center(codes.cols());
  RowVector weights(codes.cols());
  parallel_for(codes.cols(), [&](Index axis) {
    const Vector values = codes(some, axis);
    center[axis] = median(values);
    const double spread = ninth_decile((values.array() - center[axis]).abs());
    weights[axis] = spread > 0 ? 1 / spread : 0;
  });
  const Vector radii = ((codes.rowwise() - center) * weights.asDiagonal()).rowwise().norm();
  const double fence = outlying * ninth_decile(radii(some));
  std::erase_if(rows, [&](Index row) { return radii[row] > fence; });
  return rows;
}

/// `standardized` has columns of variance 1, or 0 for a constant latent.
ConstantMetric precision_of(const Matrix& standardized, const RowVector& deviations) {
  const Index dim = standardized.cols();
  const fitting::PrincipalComponents components = fitting::principal_components(
      io::Dataset::of(standardized.cast<float>()), std::min({dim, max_axes, standardized.rows()}), 0, 2);
  const Index others = std::max<Index>(dim - components.axes.rows(), 1);
  const double left = std::max(components.total_variance - components.variances.sum(), 0.0);
  return {deviations.cwiseInverse(),
          {(components.variances.array() + diagonal_share).inverse(), components.axes},
          1 / (left / static_cast<double>(others) + diagonal_share)};
}

}  // namespace

std::unique_ptr<const CodeRegion> CodeRegion::of(const Matrix& codes) {
  if (codes.rows() < 2) return nullptr;
  const Matrix bulk = codes(bulk_rows(codes), Eigen::all);
  Box box{bulk.colwise().minCoeff(), bulk.colwise().maxCoeff()};
  const Eigen::Array<bool, 1, Eigen::Dynamic> varies = box.high.array() > box.low.array();
  if (!varies.any()) return nullptr;

  const RowVector mean = varies.select(bulk.colwise().mean(), box.low);
  const Matrix offsets = bulk.rowwise() - mean;
  RowVector deviations = offsets.colwise().norm() / std::sqrt(bulk.rows() - 1);
  // A constant latent has no scale of its own, and gets that of the narrowest other one.
  const double narrowest = varies.select(deviations, HUGE_VAL).minCoeff();
  deviations = varies.select(deviations, narrowest);
  box = {varies.select(box.low, mean - deviations), varies.select(box.high, mean + deviations)};

  const Index count = std::min(bulk.rows(), sampled_codes);
  ConstantMetric precision = precision_of(offsets.topRows(count) * deviations.cwiseInverse().asDiagonal(), deviations);
  const double radius = precision.norms(offsets).maxCoeff();
  return std::make_unique<CodeRegion>(
      CodeRegion{bulk.topRows(count), mean, deviations, std::move(box), std::move(precision), radius});
}

double CodeRegion::reach(const Matrix& points) const {
  const RowVector half = (box.high - box.low) / 2;
  const double in_box = ((points.rowwise() - (box.low + half)).array().rowwise() / half.array()).abs().maxCoeff();
  return std::max(in_box, precision.norms(points.rowwise() - mean).maxCoeff() / radius);
}

}  // namespace geodesica

#include "geodesica/fitting/pca.h"

#include <limits>

#include "geodesica/core/algebra.h"
#include "geodesica/core/quantile.h"
#include "geodesica/core/random.h"
#include "geodesica/fitting/products.h"

namespace geodesica::fitting {
namespace {

/// Each row of `basis` times the data's covariance, whose trace is scaled to 1.
Matrix times_covariance(const io::Dataset& data, const Moments& moments, const Matrix& basis) {
  const FloatMatrix directions = basis.cast<float>();
  const double scale = 1 / std::sqrt(std::max(moments.variance.sum(), 1e-300));
  const Index block = std::clamp<Index>((Index{1} << 20) / data.row_size(), 64, 1024);
  Matrix sum = Matrix::Zero(basis.rows(), basis.cols());
  for (Index first = 0; first < data.rows(); first += block) {
    FloatMatrix rows = data.read(first, std::min(block, data.rows() - first));
    rows = (scale * (rows.cast<double>().rowwise() - moments.mean)).cast<float>();
    sum += times(times_transposed(rows, directions).transpose(), rows).cast<double>();
  }
  return sum / static_cast<double>(std::max<Index>(data.rows() - 1, 1));
}

/// Gram-Schmidt, twice. A row that the others span is replaced by a random one.
void orthonormalize(Matrix& basis, Random& random) {
  for (Index i = 0; i < basis.rows(); ++i) {
    RowVector row = basis.row(i);
    for (double before = 0, after = 0; !(after > 0.5 * before);) {
      if (after <= 1e-9 * before && (before > 0 || row.isZero(0))) row = random.normals(1, row.size());
      before = row.norm();
      row -= (basis.topRows(i) * row.transpose()).transpose() * basis.topRows(i);
      after = row.norm();
    }
    basis.row(i) = row.normalized();
  }
}

}  // namespace

bool looks_like_pixels(const Moments& moments, const Shape& shape, bool are_pictures) {
  const Index size = moments.mean.size();
  const double range = moments.high.maxCoeff() - moments.low.minCoeff();
  const Index at_floor = (moments.low.array() == moments.low.minCoeff()).count();
  const RowVector from_background = (moments.high - moments.low)
                                        .array()
                                        .min((moments.low.array() - median(moments.low)).abs())
                                        .min((moments.high.array() - median(moments.high)).abs());
  if (are_pictures && median(from_background) < std::numeric_limits<float>::epsilon() * range) return true;
  return size >= 64 && median(moments.high - moments.low) >= 0.5 * range && (shape.size() > 1 || 10 * at_floor >= size);
}

Moments column_moments(const io::Dataset& data) {
  const RowVector origin = data.read(0, 1).cast<double>();
  Moments moments{RowVector::Zero(origin.size()), RowVector::Zero(origin.size()), origin, origin};
  Eigen::RowVectorXf values(origin.size());
  RowVector row;
  for (Index i = 0; i < data.rows(); ++i) {
    data.read(i, values.data());
    row = values.cast<double>();
    moments.mean += row - origin;
    moments.variance += (row - origin).cwiseAbs2();
    moments.low = moments.low.cwiseMin(row);
    moments.high = moments.high.cwiseMax(row);
  }
  const auto count = static_cast<double>(data.rows());
  moments.variance = (moments.variance - moments.mean.cwiseAbs2() / count).cwiseMax(0) / std::max(count - 1, 1.0);
  moments.mean = origin + moments.mean / count;
  return moments;
}

PrincipalComponents principal_components(const io::Dataset& data, Index count, std::uint64_t seed, int passes) {
  const Moments moments = column_moments(data);
  const Index size = data.row_size();
  const Index width = count + std::clamp<Index>(count, 16, 64);
  const bool exact = size <= 2 * width;
  Random random(seed);
  Matrix basis = exact ? Matrix::Identity(size, size) : random.normals(width, size);
  for (int pass = 1; pass < passes && !exact; ++pass) {
    basis = times_covariance(data, moments, basis);
    orthonormalize(basis, random);
  }
  const Matrix images = times_covariance(data, moments, basis);
  const Spectrum small = spectrum(exact ? images : product(images, basis.transpose()));
  Matrix axes = small.vectors.topRows(count);
  if (!exact) axes = product(axes, basis);
  for (auto axis : axes.rowwise()) axis *= axis.maxCoeff() < -axis.minCoeff() ? -1 : 1;
  return {moments.mean, axes, small.values.head(count).cwiseMax(0) * moments.variance.sum(), moments.variance.sum()};
}

}  // namespace geodesica::fitting

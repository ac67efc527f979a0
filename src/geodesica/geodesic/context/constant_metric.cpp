#include "geodesica/geodesic/context/constant_metric.h"

#include "geodesica/core/indices.h"
#include "geodesica/kernels/product.h"

namespace geodesica {

/// A power of R, on the float32 kernels: in double precision these products would cost as much as a small decoder.
class ConstantMetric::Power {
 public:
  Power(const Spectrum& known, double other_eigenvalue, double exponent) {
    const Matrix& axes = known.vectors;
    if (axes.rows() == 0 || axes.rows() < axes.cols()) other_ = std::pow(other_eigenvalue, exponent);
    if (axes.rows() == 0) return;
    const Matrix weighted = (known.values.array().pow(exponent) - other_).matrix().asDiagonal() * axes;
    if (axes.rows() == axes.cols()) {
      factors_.push_back(pack(product(axes.transpose(), weighted)));
    } else {
      factors_.push_back(pack(axes.transpose()));
      factors_.push_back(pack(weighted));
    }
  }

  [[nodiscard]] Matrix apply(const Matrix& rows) const {
    if (factors_.empty() || rows.size() == 0) return other_ * rows;
    // In units of its largest entry, any row fits a float.
    Vector units(rows.rows());
    FloatMatrix values(rows.rows(), rows.cols());
    for (Index i = 0; i < rows.rows(); ++i) {
      units[i] = std::max(rows.row(i).cwiseAbs().maxCoeff(), std::numeric_limits<double>::min());
      values.row(i) = (rows.row(i) * (1 / units[i])).cast<float>();
    }
    for (const kernels::PackedMatrix& factor : factors_) {
      FloatMatrix next(values.rows(), factor.columns());
      factor.multiply(values.data(), values.cols(), values.rows(), next.data(), next.cols());
      values = std::move(next);
    }
    Matrix result(rows.rows(), rows.cols());
    for (Index i = 0; i < rows.rows(); ++i)
      result.row(i) = units[i] * values.row(i).cast<double>() + other_ * rows.row(i);
    return result;
  }

 private:
  static kernels::PackedMatrix pack(const Matrix& matrix) {
    const FloatMatrix values = matrix.cast<float>();
    return {values.data(), strided_offsets({values.rows()}, {values.cols()}), strided_offsets({values.cols()}, {1})};
  }

  std::vector<kernels::PackedMatrix> factors_;
  double other_ = 0;
};

ConstantMetric::ConstantMetric(RowVector scales, const Spectrum& known, double other_eigenvalue)
    : scales_(std::move(scales)),
      whole_(std::make_shared<Power>(known, other_eigenvalue, 1)),
      root_(std::make_shared<Power>(known, other_eigenvalue, 0.5)),
      inverse_root_(std::make_shared<Power>(known, other_eigenvalue, -0.5)) {}

Matrix ConstantMetric::whiten(const Matrix& vectors) const { return root_->apply(vectors * scales_.asDiagonal()); }

Matrix ConstantMetric::unwhiten(const Matrix& whitened) const {
  return inverse_root_->apply(whitened).array().rowwise() / scales_.array();
}

Matrix ConstantMetric::whiten_covectors(const Matrix& covectors) const {
  return inverse_root_->apply(covectors.array().rowwise() / scales_.array());
}

Matrix ConstantMetric::lower(const Matrix& vectors) const {
  return whole_->apply(vectors * scales_.asDiagonal()) * scales_.asDiagonal();
}

}  // namespace geodesica

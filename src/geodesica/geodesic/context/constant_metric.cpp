#include "geodesica/geodesic/context/constant_metric.h"

#include "geodesica/core/indices.h"
#include "geodesica/kernels/product.h"
#include "geodesica/kernels/rows.h"

namespace geodesica {

/// The power is the product of the `matrices`, plus `other` times the identity.
struct ConstantMetric::Power::Factors {
  void add(const Matrix& matrix) {
    const FloatMatrix values = matrix.cast<float>();
    matrices.emplace_back(values.data(), strided_offsets({values.rows()}, {values.cols()}),
                          strided_offsets({values.cols()}, {1}));
  }

  std::vector<kernels::PackedMatrix> matrices;
  float other = 0;
};

ConstantMetric::Power::Power(const Spectrum& known, double other_eigenvalue, double exponent) {
  const auto factors = std::make_shared<Factors>();
  factors_ = factors;
  const Matrix& axes = known.vectors;
  const double other = axes.rows() == 0 || axes.rows() < axes.cols() ? std::pow(other_eigenvalue, exponent) : 0;
  const Matrix weighted = (known.values.array().pow(exponent) - other).matrix().asDiagonal() * axes;
  if (2 * axes.rows() > axes.cols()) {
    factors->add(product(axes.transpose(), weighted) + other * Matrix::Identity(axes.cols(), axes.cols()));
    return;
  }
  factors->other = static_cast<float>(other);
  if (axes.rows() == 0) return;
  factors->add(axes.transpose());
  factors->add(weighted);
}

void ConstantMetric::Power::apply(const FloatMatrix& rows, FloatMatrix& out) const {
  const auto& [matrices, other] = *factors_;
  out.resize(rows.rows(), rows.cols());
  if (matrices.empty() || rows.size() == 0) {
    out = other * rows;
  } else if (matrices.size() == 1) {
    matrices[0].multiply(rows.data(), rows.cols(), rows.rows(), out.data(), out.cols());
  } else {
    FloatMatrix along(rows.rows(), matrices[0].columns());
    matrices[0].multiply(rows.data(), rows.cols(), rows.rows(), along.data(), along.cols());
    matrices[1].multiply(along.data(), along.cols(), along.rows(), out.data(), out.cols());
    kernels::add_scaled(other, rows.data(), out.data(), out.size());
  }
}

// In units of its largest entry, any row fits a float.
Matrix ConstantMetric::Power::apply(const Matrix& rows) const {
  if (rows.size() == 0) return rows;
  const Vector units = rows.cwiseAbs().rowwise().maxCoeff().cwiseMax(std::numeric_limits<double>::min());
  FloatMatrix out;
  apply((units.cwiseInverse().asDiagonal() * rows).cast<float>(), out);
  return units.asDiagonal() * out.cast<double>();
}

ConstantMetric::ConstantMetric(RowVector scales, const Spectrum& known, double other_eigenvalue)
    : scales_(std::move(scales)),
      whole_(known, other_eigenvalue, 1),
      root_(known, other_eigenvalue, 0.5),
      inverse_root_(known, other_eigenvalue, -0.5) {}

Matrix ConstantMetric::whiten(const Matrix& vectors) const { return root_.apply(vectors * scales_.asDiagonal()); }

Matrix ConstantMetric::unwhiten(const Matrix& whitened) const {
  return inverse_root_.apply(whitened).array().rowwise() / scales_.array();
}

Matrix ConstantMetric::lower(const Matrix& vectors) const {
  return whole_.apply(vectors * scales_.asDiagonal()) * scales_.asDiagonal();
}

}  // namespace geodesica

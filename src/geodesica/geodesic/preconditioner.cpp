#include "geodesica/geodesic/preconditioner.h"

#include <cmath>

#include "geodesica/core/algebra.h"
#include "geodesica/core/random.h"
#include "geodesica/manifold/curve.h"

namespace geodesica {

MeanMetric::MeanMetric(Index dim, const Matrix& tensors, const RowVector& variances) : sideways_(dim) {
  const bool has_scale = variances.size() > 0 && variances.sum() > 0;
  const RowVector scale = has_scale ? RowVector(variances.array() + 1e-12 * variances.mean()) : RowVector::Ones(dim);
  Random random(1);
  for (Index i = 0; i < dim; ++i) sideways_[i] = random.normal() * std::sqrt(scale[i]);

  Matrix sum = Matrix::Zero(tensors.rows() > 0 ? dim : 0, tensors.rows() > 0 ? dim : 0);
  for (Index i = 0; i < tensors.rows(); ++i) {
    const double size = tensor_at(tensors, i).diagonal().dot(scale);
    if (size > 0 && tensors.row(i).allFinite()) sum += tensor_at(tensors, i) / size;
  }
  if (sum.size() > 0 && sum.trace() > 0) {
    // The floor keeps steps along a nearly ignored latent within the range of the codes.
    const double floor = (has_scale ? 1e-2 : 1e-4) * sum.diagonal().dot(scale) / static_cast<double>(dim);
    tensor_ = sum;
    tensor_.diagonal() += floor * scale.cwiseInverse();
    const Matrix lower = cholesky(tensor_);
    inverse_ = from_frame(lower, whiten(lower, Matrix::Identity(dim, dim)));
    sideways_ = raise(sideways_.lazyProduct(sum));
  }
  sideways_ /= std::sqrt(squared_norms(sideways_)[0]);
}

Matrix MeanMetric::lower(const Matrix& vectors) const { return tensor_.size() > 0 ? vectors * tensor_ : vectors; }

Matrix MeanMetric::raise(const Matrix& covectors) const {
  return tensor_.size() > 0 ? covectors * inverse_ : covectors;
}

Vector MeanMetric::squared_norms(const Matrix& vectors) const {
  return lower(vectors).cwiseProduct(vectors).rowwise().sum();
}

Preconditioner::Preconditioner(const MeanMetric& mean, const Polyline& line)
    : mean_(&mean), pivots_(line.segments() - 1) {
  const Vector norms = mean.squared_norms(differences(line.nodes));
  // The small terms stand in where a segment has no extent or no length.
  springs_ = 2 * line.weights.array() * (line.energies.array() + 1e-6 * line.energies.mean()) /
             (norms.array() + 1e-12 * norms.mean());
  for (Index i = 0; i < pivots_.size(); ++i) {
    pivots_[i] = springs_[i] + springs_[i + 1] - (i > 0 ? springs_[i] * (springs_[i] / pivots_[i - 1]) : 0);
  }
}

Matrix Preconditioner::solve(const Matrix& gradient) const {
  Matrix x = mean_->raise(gradient);
  for (Index i = 1; i < x.rows(); ++i) x.row(i) += springs_[i] / pivots_[i - 1] * x.row(i - 1);
  for (Index i = x.rows() - 1; i >= 0; --i) {
    if (i + 1 < x.rows()) x.row(i) += springs_[i + 1] * x.row(i + 1);
    x.row(i) /= pivots_[i];
  }
  return x;
}

}  // namespace geodesica

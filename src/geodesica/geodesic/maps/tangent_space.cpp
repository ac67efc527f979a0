#include "geodesica/geodesic/maps/tangent_space.h"

#include "geodesica/core/algebra.h"

namespace geodesica {

// The jitter covers the rounding of tensors that were summed in float32.
TangentSpace::TangentSpace(const Matrix& tensor) : tensor_(tensor_at(tensor, 0)), factor_(cholesky(tensor_, 1e-6)) {}

Task<TangentSpace> TangentSpace::at(Oracle& oracle, Matrix point) {
  co_await oracle.to_tensors(point);
  co_return TangentSpace(point);
}

RowVector TangentSpace::raise(const RowVector& covector, const RowVector& near) const {
  return near + raise(covector - lower(near));
}

RowVector TangentSpace::raise(const RowVector& covector) const { return vectors(covector_components(covector)); }

Matrix TangentSpace::components(const Matrix& vectors) const { return product(vectors, factor_); }

Matrix TangentSpace::vectors(const Matrix& components) const { return from_frame(factor_, components); }

Matrix TangentSpace::covector_components(const Matrix& covectors) const { return whiten(factor_, covectors); }

Answer undefined_answer(Index dim, Status status) {
  return {RowVector::Constant(dim, std::nan("")), std::nan(""), status};
}

}  // namespace geodesica

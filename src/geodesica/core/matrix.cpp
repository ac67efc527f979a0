#include "geodesica/core/matrix.h"

namespace geodesica {

Matrix to_matrix(const Array& array) {
  if (array.shape.empty()) return Matrix::Constant(1, 1, array.values.front());
  return Eigen::Map<const Matrix>(array.values.data(), array.shape[0],
                                  element_count(std::span(array.shape).subspan(1)));
}

Array to_array(ConstMatrixView matrix, Shape shape) {
  Array array{shape.empty() ? Shape{matrix.rows(), matrix.cols()} : std::move(shape),
              std::vector<double>(matrix.size())};
  Eigen::Map<Matrix>(array.values.data(), matrix.rows(), matrix.cols()) = matrix;
  return array;
}

}  // namespace geodesica

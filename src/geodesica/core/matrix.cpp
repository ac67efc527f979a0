#include "geodesica/core/matrix.h"

#include "geodesica/core/error.h"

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

void require_points(ConstMatrixView points, Index dim, std::string_view name) {
  if (points.cols() != dim) {
    throw InputError("{}: each point has {} values, but {} are needed; give one point a row", name, points.cols(), dim);
  }
  for (Index row = 0; row < points.rows(); ++row) {
    if (!points.row(row).allFinite()) {
      throw InputError("{}: point {} (from 0) holds NaN or infinity; remove or replace it", name, row);
    }
  }
}

void require_sample_count(Index count, Index dim) {
  if (count < 1 || count > max_elements / 8 / dim)
    throw InputError("{} samples; ask for 1 to {}", count, max_elements / 8 / dim);
}

Matrix stack_rows(ConstMatrixView top, ConstMatrixView bottom) {
  Matrix both(top.rows() + bottom.rows(), bottom.cols());
  if (top.rows() > 0) both.topRows(top.rows()) = top;
  both.bottomRows(bottom.rows()) = bottom;
  return both;
}

Matrix spread_rows(ConstMatrixView matrix, Index count) {
  return matrix(thin_out(index_range(0, matrix.rows()), count), Eigen::all);
}

}  // namespace geodesica

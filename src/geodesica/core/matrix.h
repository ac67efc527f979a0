#pragma once

#include <Eigen/Core>
#include <string_view>

#include "geodesica/core/array.h"

namespace geodesica {

/// Points are rows.
using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using FloatMatrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using IndexMatrix = Eigen::Matrix<Index, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Vector = Eigen::VectorXd;
using RowVector = Eigen::RowVectorXd;
using ConstMatrixView = const Eigen::Ref<const Matrix>&;

/// The array with all axes after the first flattened into one.
[[nodiscard]] Matrix to_matrix(const Array& array);

/// The same, in place.
[[nodiscard]] inline Eigen::Map<const FloatMatrix> as_rows(const FloatArray& array) {
  return {array.values.data(), array.shape[0], element_count(std::span(array.shape).subspan(1))};
}

/// The matrix's values under `shape`, which defaults to its own.
[[nodiscard]] Array to_array(ConstMatrixView matrix, Shape shape = {});

/// Throws InputError, starting with `name`, unless `points` has `dim` columns of finite values.
void require_points(ConstMatrixView points, Index dim, std::string_view name);

/// Throws InputError unless that many points fit an array.
void require_sample_count(Index count, Index dim);

/// The rows of `top`, then those of `bottom`.
[[nodiscard]] Matrix stack_rows(ConstMatrixView top, ConstMatrixView bottom);

/// At most `count` rows, at equal steps through the matrix.
[[nodiscard]] Matrix spread_rows(ConstMatrixView matrix, Index count);

}  // namespace geodesica

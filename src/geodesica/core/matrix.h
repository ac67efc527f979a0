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

/// The matrix's values under `shape`, which defaults to its own.
[[nodiscard]] Array to_array(ConstMatrixView matrix, Shape shape = {});

}  // namespace geodesica

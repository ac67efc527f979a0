#pragma once

#include <string_view>

#include "geodesica/core/matrix.h"

namespace geodesica {

/// What `to_matrix` gives, in place.
[[nodiscard]] inline Eigen::Map<const FloatMatrix> as_rows(const FloatArray& array) {
  return {array.values.data(), array.shape[0], element_count(std::span(array.shape).subspan(1))};
}

/// Throws InputError, starting with `name`, unless `points` has `dim` columns of finite values.
void require_points(ConstMatrixView points, Index dim, std::string_view name);

/// Throws InputError unless that many points fit an array.
void require_sample_count(Index count, Index dim);

/// The rows of `top`, then those of `bottom`.
[[nodiscard]] Matrix stack_rows(ConstMatrixView top, ConstMatrixView bottom);

/// At most `count` rows, at equal steps through the matrix.
[[nodiscard]] Matrix spread_rows(ConstMatrixView matrix, Index count);

/// The codes' standard deviation along each of `dim` axes, or 1 where they have none.
[[nodiscard]] RowVector latent_scale(const Matrix& codes, Index dim);

/// The rows that are equal, group by group.
[[nodiscard]] std::vector<std::vector<Index>> equal_rows(ConstMatrixView points);
/// The first of each such group, in their order.
[[nodiscard]] Matrix distinct_rows(ConstMatrixView points);

/// Throws InputError unless that many points can form `count` clusters.
void require_cluster_count(Index count, Index points);

/// The values, with `substitute` in place of each NaN.
template <class Values>
[[nodiscard]] typename Values::PlainObject nan_to(double substitute, const Values& values) {
  return values.unaryExpr([substitute](double value) { return std::isnan(value) ? substitute : value; });
}

}  // namespace geodesica

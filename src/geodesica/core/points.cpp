#include "geodesica/core/points.h"

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"

namespace geodesica {
namespace {

/// Up to this size, sums of squares and their products with a metric stay within float64.
constexpr double largest_coordinate = 1e100;

}  // namespace

void require_points(ConstMatrixView points, Index dim, std::string_view name) {
  if (points.cols() != dim) {
    throw InputError("{}: each point has {} values, but {} are needed; give one point a row", name, points.cols(), dim);
  }
  for (Index row = 0; row < points.rows(); ++row) {
    if (!points.row(row).allFinite()) {
      throw InputError("{}: point {} (from 0) holds NaN or infinity; remove or replace it", name, row);
    }
    if (const double size = points.row(row).lpNorm<Eigen::Infinity>(); size > largest_coordinate) {
      throw InputError("{}: point {} (from 0) holds a value of size {:g}, and the limit is {:g}; remove or rescale it",
                       name, row, size, largest_coordinate);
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

void require_cluster_count(Index count, Index points) {
  if (count < 1 || count > points) throw InputError("{0} clusters for {1} points; ask for 1 to {1}", count, points);
}

}  // namespace geodesica

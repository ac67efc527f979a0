#include "geodesica/core/points.h"

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"

namespace geodesica {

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

void require_cluster_count(Index count, Index points) {
  if (count < 1 || count > points) throw InputError("{0} clusters for {1} points; ask for 1 to {1}", count, points);
}

}  // namespace geodesica

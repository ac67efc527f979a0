#include "geodesica/core/points.h"

#include <algorithm>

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

RowVector latent_scale(const Matrix& codes, Index dim) {
  if (codes.rows() < 2) return RowVector::Ones(dim);
  const RowVector spread = (codes.rowwise() - codes.colwise().mean()).cwiseAbs2().colwise().mean().cwiseSqrt();
  return (spread.array() > 0).select(spread, 1);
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

std::vector<std::vector<Index>> equal_rows(ConstMatrixView points) {
  std::vector<Index> order = index_range(0, points.rows());
  const auto before = [&](Index i, Index j) {
    return std::ranges::lexicographical_compare(points.row(i), points.row(j));
  };
  std::ranges::stable_sort(order, before);
  std::vector<std::vector<Index>> groups;
  for (const Index i : order) {
    if (groups.empty() || before(groups.back()[0], i)) groups.emplace_back();
    groups.back().push_back(i);
  }
  return groups;
}

Matrix distinct_rows(ConstMatrixView points) {
  std::vector<Index> rows;
  for (const std::vector<Index>& group : equal_rows(points)) rows.push_back(group[0]);
  std::ranges::sort(rows);
  return points(rows, Eigen::all);
}

void require_cluster_count(Index count, Index points) {
  if (count < 1 || count > points) throw InputError("{0} clusters for {1} points; ask for 1 to {1}", count, points);
}

}  // namespace geodesica

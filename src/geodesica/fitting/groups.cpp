#include "geodesica/fitting/groups.h"

#include <algorithm>

#include "geodesica/core/indices.h"

namespace geodesica::fitting {

std::vector<std::vector<Index>> small_groups(ConstMatrixView points) {
  std::vector<std::vector<Index>> groups;
  for (std::vector<std::vector<Index>> open{index_range(0, points.rows())}; !open.empty();) {
    std::vector<Index> rows = std::move(open.back());
    open.pop_back();
    if (std::ssize(rows) < 2 * least_group) {
      groups.push_back(std::move(rows));
      continue;
    }
    const Matrix own = points(rows, Eigen::all);
    Index widest = 0;
    (own.rowwise() - RowVector(own.colwise().mean())).colwise().squaredNorm().maxCoeff(&widest);
    std::ranges::stable_sort(
        rows, [&](Index a, Index b) { return std::is_lt(std::weak_order(points(a, widest), points(b, widest))); });
    const auto middle = rows.begin() + std::ssize(rows) / least_group / 2 * least_group;
    open.emplace_back(rows.begin(), middle);
    open.emplace_back(middle, rows.end());
  }
  return groups;
}

Matrix group_means(ConstMatrixView points, const std::vector<std::vector<Index>>& groups) {
  Matrix means(groups.size(), points.cols());
  for (Index k = 0; const std::vector<Index>& rows : groups) means.row(k++) = points(rows, Eigen::all).colwise().mean();
  return means;
}

}  // namespace geodesica::fitting

#include "geodesica/fitting/neighbors.h"

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/core/parallel.h"
#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/fitting/products.h"

namespace geodesica::fitting {
namespace {

constexpr Index block_queries = 192;
constexpr Index block_points = 1024;

using Candidate = std::pair<double, Index>;

/// Keeps the `count` least candidates in a heap.
void offer(std::vector<Candidate>& heap, Index count, const double* squares, Index first, Index size) {
  for (Index i = 0; i < size; ++i) {
    if (std::ssize(heap) == count) {
      if (squares[i] >= heap.front().first) continue;
      std::ranges::pop_heap(heap);
      heap.pop_back();
    }
    heap.emplace_back(squares[i], first + i);
    std::ranges::push_heap(heap);
  }
}

}  // namespace

Neighbors nearest(ConstMatrixView queries, ConstMatrixView points, Index count) {
  count = std::min(count, points.rows());
  Neighbors result{IndexMatrix(queries.rows(), count), Matrix(queries.rows(), count)};
  parallel_for(ceil_div(queries.rows(), block_queries), [&](Index block) {
    const Index start = block * block_queries;
    const Index rows = std::min(block_queries, queries.rows() - start);
    std::vector<std::vector<Candidate>> heaps(rows);
    for (Index first = 0; first < points.rows(); first += block_points) {
      const Matrix squares = squared_distances(queries.middleRows(start, rows),
                                               points.middleRows(first, std::min(block_points, points.rows() - first)));
      for (Index i = 0; i < rows; ++i) offer(heaps[i], count, squares.row(i).data(), first, squares.cols());
    }
    for (Index i = 0; i < rows; ++i) {
      // The product's rounding is a share of the points' norms, so the winners are measured again.
      for (auto& [distance, index] : heaps[i]) distance = (queries.row(start + i) - points.row(index)).norm();
      std::ranges::sort(heaps[i]);
      for (Index k = 0; k < count; ++k)
        std::tie(result.distances(start + i, k), result.indices(start + i, k)) = heaps[i][k];
    }
  });
  return result;
}

double typical_spacing(ConstMatrixView points, Index rank) {
  const Matrix queries = spread_rows(points, 512);
  for (;; rank *= 4) {
    const double spacing = median(nearest(queries, points, rank + 1).distances.rightCols(1));
    if (spacing > 0) return spacing;
    if (rank >= points.rows()) return 1;
  }
}

}  // namespace geodesica::fitting

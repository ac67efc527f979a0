#include "geodesica/fitting/neighbors.h"

#include <algorithm>
#include <optional>

#include "geodesica/core/indices.h"
#include "geodesica/core/nearest_list.h"
#include "geodesica/core/parallel.h"
#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/kernels/processor.h"
#include "geodesica/kernels/product.h"

namespace geodesica::fitting {
namespace {

/// The squares between a block of queries and a leaf stay in the second-level cache.
constexpr Index block_queries = 96;
constexpr Index leaf_points = 512;
/// So many squares are tested against a bound at once.
constexpr Index scanned = 32;

void halve(ConstMatrixView points, std::span<Index> rows, Index block) {
  const Index blocks = ceil_div(std::ssize(rows), block);
  if (blocks < 2) return;
  Watchdog::check();
  const Matrix some = points(thin_out({rows.begin(), rows.end()}, 256), Eigen::all);
  Index axis = 0;
  (some.rowwise() - RowVector(some.colwise().mean())).colwise().squaredNorm().maxCoeff(&axis);
  const auto rank = [&](Index i) { return std::pair(std::isnan(points(i, axis)) ? HUGE_VAL : points(i, axis), i); };
  std::ranges::nth_element(rows, rows.begin() + blocks / 2 * block, {}, rank);
  halve(points, rows.first(blocks / 2 * block), block);
  halve(points, rows.subspan(blocks / 2 * block), block);
}

/// Points that are near each other, in float32. They are taken about their own middle, so that rounding is a share of
/// their own extent.
class Leaf {
 public:
  Leaf(ConstMatrixView points, std::span<const Index> members)
      : rows(members), factor_(points.cols(), ceil_div(std::ssize(members), scanned) * scanned) {
    const Matrix own = points(members, Eigen::all);
    low_ = own.colwise().minCoeff();
    high_ = own.colwise().maxCoeff();
    middle_ = (low_ + high_) / 2;
    unit_ = std::max((high_ - low_).norm(), 1e-150);
    FloatMatrix offsets = FloatMatrix::Zero(factor_.columns(), points.cols());
    offsets.topRows(own.rows()) = ((own.rowwise() - middle_) / unit_).cast<float>();
    Eigen::VectorXf squares = offsets.rowwise().squaredNorm();
    squares.tail(squares.size() - own.rows()).setConstant(HUGE_VALF);
    offsets *= -2;
    factor_.assign(offsets.data(), index_range(0, points.cols()), strided_offsets({offsets.rows()}, {points.cols()}),
                   squares.data());
  }

  /// The least squared distance from a box.
  [[nodiscard]] double gap(const RowVector& low, const RowVector& high) const {
    return (low_ - high).cwiseMax(low - high_).cwiseMax(0).squaredNorm();
  }

  /// Offers each query the points that rounding cannot rule out, with their exact squared distances.
  void offer(const Matrix& queries, ConstMatrixView points, std::span<NearestList> lists) const {
    const FloatMatrix offsets = ((queries.rowwise() - middle_) * (1 / unit_)).cast<float>();
    FloatMatrix squares(queries.rows(), factor_.columns());  // Less that of the query's offset.
    factor_.multiply(offsets.data(), offsets.cols(), offsets.rows(), squares.data(), squares.cols());
    // A float32 sum of d products errs by about √d·2⁻²⁴ of their size. This is sixteen times that.
    const double rounding = 1e-6 * std::sqrt(points.cols());
    for (Index i = 0; i < queries.rows(); ++i) {
      const double own = offsets.row(i).squaredNorm();
      const auto find_bound = [&] {
        return static_cast<float>(lists[i].bound() / (unit_ * unit_) - own + rounding * (own + 1));
      };
      float bound = find_bound();
      for (Index first = 0; first < std::ssize(rows); first += scanned) {
        if (squares.row(i).segment<scanned>(first).minCoeff() > bound) continue;
        for (Index k = first; k < std::min(first + scanned, std::ssize(rows)); ++k) {
          if (squares(i, k) > bound) continue;
          lists[i].offer((queries.row(i) - points.row(rows[k])).squaredNorm(), rows[k]);
          bound = find_bound();
        }
      }
    }
  }

  std::span<const Index> rows;

 private:
  kernels::PackedMatrix factor_;
  RowVector low_;
  RowVector high_;
  RowVector middle_;
  double unit_;
};

}  // namespace

std::vector<Index> spatial_order(ConstMatrixView points, Index block) {
  std::vector<Index> order = index_range(0, points.rows());
  halve(points, order, block);
  return order;
}

Neighbors nearest(ConstMatrixView queries, ConstMatrixView points, Index count) {
  count = std::min(count, points.rows());
  const auto part = [](std::span<const Index> rows, Index k, Index size) {
    return rows.subspan(k * size, std::min(size, std::ssize(rows) - k * size));
  };
  const std::vector<Index> point_order = spatial_order(points, leaf_points);
  std::vector<std::optional<Leaf>> leaves(ceil_div(points.rows(), leaf_points));
  parallel_for(std::ssize(leaves), [&](Index k) { leaves[k].emplace(points, part(point_order, k, leaf_points)); });
  const std::vector<Index> query_order = spatial_order(queries, leaves.size() > 1 ? block_queries : queries.rows() + 1);

  Neighbors result{IndexMatrix(queries.rows(), count), Matrix(queries.rows(), count)};
  parallel_for(ceil_div(queries.rows(), block_queries), [&](Index block) {
    const kernels::FlushSubnormals flush;
    const std::span rows = part(query_order, block, block_queries);
    const Matrix own = queries(rows, Eigen::all);
    const RowVector low = own.colwise().minCoeff();
    const RowVector high = own.colwise().maxCoeff();
    std::vector<std::pair<double, const Leaf*>> visits;
    for (const std::optional<Leaf>& leaf : leaves) visits.emplace_back(std::fmax(leaf->gap(low, high), 0), &*leaf);
    std::ranges::sort(visits);
    std::vector lists(rows.size(), NearestList(count));
    for (const auto& [gap, leaf] : visits) {
      if (gap > std::ranges::max_element(lists, {}, &NearestList::bound)->bound()) break;
      leaf->offer(own, points, lists);
    }
    for (size_t i = 0; i < rows.size(); ++i) {
      for (Index k = 0; const NearestList::Entry& entry : lists[i].sorted()) {
        result.distances(rows[i], k) = std::sqrt(entry.distance);
        result.indices(rows[i], k++) = entry.index;
      }
    }
  });
  return result;
}

Vector local_spacings(const Neighbors& neighbors) {
  // The tenth neighbour of a uniform point on a curve is farther than this many times the median once in 14.
  constexpr double widest = 1.5;
  const Vector own = neighbors.distances.rightCols(1);
  Vector spacings(own.size());
  for (Index i = 0; i < own.size(); ++i) spacings[i] = std::min(own[i], widest * median(own(neighbors.indices.row(i))));
  return spacings;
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

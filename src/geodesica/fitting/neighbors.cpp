#include "geodesica/fitting/neighbors.h"

#include <algorithm>
#include <optional>

#include "geodesica/core/indices.h"
#include "geodesica/core/nearest_list.h"
#include "geodesica/core/parallel.h"
#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/kernels/distances.h"
#include "geodesica/kernels/processor.h"
#include "geodesica/kernels/product.h"

namespace geodesica::fitting {
namespace {

/// The squares between a block of queries and a leaf stay in the second-level cache.
constexpr Index block_queries = 96;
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
  static constexpr Index size = 512;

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

/// What `kernels::capped_sums` needs to measure the rows of a table. A missing cell lies infinitely far out.
struct TableRule {
  static constexpr double missing = 1e300;

  RowVector weights;
  RowVector caps;
  RowVector ceilings;  ///< The most that a gap between two boxes is sure to count.
};

/// Rows of a table that are near each other.
class TableLeaf {
 public:
  static constexpr Index size = 128;

  TableLeaf(ConstMatrixView points, std::span<const Index> members, const TableRule& rule)
      : rows_(members), rule_(rule), columns_(Matrix::Zero(points.cols(), size)) {
    const Matrix own = points(members, Eigen::all);
    columns_.leftCols(own.rows()) = own.transpose();
    low_ = own.colwise().minCoeff();
    high_ = own.colwise().maxCoeff();
  }

  /// The least distance from a box, with room for rounding.
  template <class Row>
  [[nodiscard]] double gap(const Row& low, const Row& high) const {
    return (1 - 1e-12) *
           (low_ - high).cwiseMax(low - high_).cwiseMax(0).cwiseProduct(rule_.weights).cwiseMin(rule_.ceilings).sum();
  }

  void offer(const Matrix& queries, ConstMatrixView /*points*/, std::span<NearestList> lists) const {
    Eigen::Array<double, size, 1> sums;
    for (Index i = 0; i < queries.rows(); ++i) {
      if (gap(queries.row(i), queries.row(i)) > lists[i].bound()) continue;
      kernels::capped_sums(columns_.data(), size, size, std::span(&queries(i, 0), queries.cols()), rule_.weights.data(),
                           rule_.caps.data(), sums.data());
      if (sums.minCoeff() > lists[i].bound()) continue;
      for (Index k = 0; k < std::ssize(rows_); ++k) {
        if (sums[k] <= lists[i].bound()) lists[i].offer(sums[k], rows_[k]);
      }
    }
  }

 private:
  std::span<const Index> rows_;
  const TableRule& rule_;
  Matrix columns_;
  RowVector low_;
  RowVector high_;
};

std::span<const Index> part_of(std::span<const Index> rows, Index k, Index size) {
  return rows.subspan(k * size, std::min(size, std::ssize(rows) - k * size));
}

/// Each block of queries visits the leaves from the nearest on, until none is left that could hold a nearer point.
template <class AnyLeaf, class... Arguments>
Neighbors search_leaves(ConstMatrixView queries, std::span<const Index> query_order, ConstMatrixView points,
                        std::span<const Index> point_order, Index count, const Arguments&... arguments) {
  count = std::min(count, points.rows());
  std::vector<std::optional<AnyLeaf>> leaves(ceil_div(points.rows(), AnyLeaf::size));
  parallel_for(std::ssize(leaves),
               [&](Index k) { leaves[k].emplace(points, part_of(point_order, k, AnyLeaf::size), arguments...); });
  Neighbors result{IndexMatrix(queries.rows(), count), Matrix(queries.rows(), count)};
  parallel_for(ceil_div(queries.rows(), block_queries), [&](Index block) {
    const kernels::FlushSubnormals flush;
    const std::span rows = part_of(query_order, block, block_queries);
    const Matrix own = queries(rows, Eigen::all);
    const RowVector low = own.colwise().minCoeff();
    const RowVector high = own.colwise().maxCoeff();
    std::vector<std::pair<double, const AnyLeaf*>> visits;
    for (const std::optional<AnyLeaf>& leaf : leaves) visits.emplace_back(std::fmax(leaf->gap(low, high), 0), &*leaf);
    std::ranges::sort(visits);
    std::vector lists(rows.size(), NearestList(count));
    for (const auto& [gap, leaf] : visits) {
      if (gap > std::ranges::max_element(lists, {}, &NearestList::bound)->bound()) break;
      leaf->offer(own, points, lists);
    }
    for (size_t i = 0; i < rows.size(); ++i) {
      for (Index k = 0; const NearestList::Entry& entry : lists[i].sorted()) {
        result.distances(rows[i], k) = entry.distance;
        result.indices(rows[i], k++) = entry.index;
      }
    }
  });
  return result;
}

}  // namespace

std::vector<Index> spatial_order(ConstMatrixView points, Index block) {
  std::vector<Index> order = index_range(0, points.rows());
  halve(points, order, block);
  return order;
}

Neighbors nearest(ConstMatrixView queries, ConstMatrixView points, Index count) {
  const std::vector<Index> query_order =
      spatial_order(queries, points.rows() > Leaf::size ? block_queries : queries.rows() + 1);
  Neighbors found = search_leaves<Leaf>(queries, query_order, points, spatial_order(points, Leaf::size), count);
  found.distances = found.distances.cwiseSqrt();
  return found;
}

Neighbors nearest_others(ConstMatrixView points, Index count) {
  const Neighbors all = nearest(points, points, count + 1);
  Neighbors others{all.indices.leftCols(count), all.distances.rightCols(count)};
  // A point need not be its own first among equal ones.
  for (Index i = 0; i < points.rows(); ++i) {
    const Index* const found = all.indices.data() + i * (count + 1);
    const Index after = found + count - std::find(found, found + count, i);
    others.indices.row(i).tail(after) = all.indices.row(i).tail(after);
  }
  return others;
}

Neighbors nearest_rows(ConstMatrixView rows, const RowVector& spreads, Index count) {
  const auto are_categories = spreads.array() == 0;
  const TableRule rule{
      are_categories.select(1, spreads.cwiseInverse()),
      are_categories.select(0, RowVector::Constant(rows.cols(), 1e200)),
      (are_categories || rows.array().isNaN().colwise().any()).select(1, RowVector::Constant(rows.cols(), HUGE_VAL))};
  // The tree splits by spread, and two categories are about as far apart as two numbers.
  Matrix layout = nan_to(0, rows);
  for (auto column : layout.colwise()) column = (column.array() - column.mean()).matrix().normalized();
  const std::vector<Index> order = spatial_order(layout, TableLeaf::size);
  const Matrix cells = nan_to(TableRule::missing, rows);
  return search_leaves<TableLeaf>(cells, order, cells, order, count, rule);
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

#include "geodesica/geodesic/grid/metric_table.h"

#include <algorithm>

namespace geodesica {
namespace {

/// A finer table would no longer stay in the processor's cache.
constexpr Index finest_side = 256;

/// The same bilinear function on cells of half the side.
std::vector<Eigen::Array4f> doubled(const std::vector<Eigen::Array4f>& coarse, Index side) {
  std::vector<Eigen::Array4f> fine;
  fine.reserve(4 * coarse.size());
  const auto other = [&](Index i) { return std::clamp<Index>(i / 2 + (i % 2 == 0 ? -1 : 1), 0, side - 1); };
  for (Index y = 0; y < 2 * side; ++y) {
    for (Index x = 0; x < 2 * side; ++x) {
      const auto along = [&](Index row) -> Eigen::Array4f {
        return 0.75F * coarse[row * side + x / 2] + 0.25F * coarse[row * side + other(x)];
      };
      fine.emplace_back(0.75F * along(y / 2) + 0.25F * along(other(y)));
    }
  }
  return fine;
}

}  // namespace

MetricTable::MetricTable(const MetricGrid& grid)
    : columns_(grid.side() - 2 * grid.rim()),
      low_(grid.point(MetricGrid::Place::Constant(static_cast<double>(grid.rim())))),
      extent_(grid.box().high + grid.box().low - 2 * low_) {
  roots_.resize(columns_ * columns_);
  double largest = 0;
  for (Index i = 0; i < grid.side() * grid.side(); ++i) {
    if (const double size = grid.tensor(i).trace(); std::isfinite(size)) largest = std::max(largest, size);
  }
  if (largest > 0) unit_ = 1e-8 * std::sqrt(largest);
  // Each level is interpolated from the one before, except for the cells that were measured.
  for (Index i = 0; i < std::ssize(grid.cells()); ++i) {
    const MetricGrid::Cell& cell = grid.cells()[i];
    if (grid.in_rim(cell)) continue;
    const Index rim = grid.rim() << cell.level;
    if ((grid.side() << cell.level) - 2 * rim > columns_) {
      if (columns_ >= finest_side) break;
      roots_ = doubled(roots_, columns_);
      columns_ *= 2;
    }
    // Differences of chords can leave a narrow tensor a little indefinite.
    const Eigen::Matrix3d m = grid.tensor(i) / (unit_ * unit_);
    const double bound = std::sqrt(m(0, 0) * m(1, 1));
    const double mixed = std::clamp(m(0, 1), -bound, bound);
    const double area = std::sqrt(std::max(bound * bound - mixed * mixed, 0.0));
    const double factor = static_cast<double>(columns_) / std::sqrt(m.trace() + 2 * area + 1e-300);
    roots_[(cell.corner[1] - rim) * columns_ + cell.corner[0] - rim] =
        (Eigen::Array4d(m(0, 0) + area, mixed, m(1, 1) + area, 0) * factor).cast<float>();
  }
  side_ = static_cast<float>(columns_);
}

Matrix MetricTable::points(std::span<const Place> places) const {
  Matrix rows(places.size(), 2);
  for (Index i = 0; i < rows.rows(); ++i) {
    for (const Index axis : {0, 1}) rows(i, axis) = low_[axis] + places[i][axis] * extent_[axis];
  }
  return rows;
}

}  // namespace geodesica

#include "geodesica/geodesic/table.h"

namespace geodesica {

MetricTable::MetricTable(const Grid& grid)
    : columns_(grid.cells.extents[0]),
      side_(static_cast<float>(columns_)),
      low_(grid.low),
      extent_(grid.spacing * side_) {
  double largest = 0;
  for (const Eigen::Matrix3d& tensor : grid.tensors)
    largest = std::isfinite(tensor.trace()) ? std::max(largest, tensor.trace()) : largest;
  if (largest > 0) unit_ = 1e-8 * std::sqrt(largest);
  roots_.reserve(grid.tensors.size());
  for (const Eigen::Matrix3d& m : grid.tensors) {
    // Differences of chords can leave a narrow tensor a little indefinite.
    const double bound = std::sqrt(m(0, 0) * m(1, 1));
    const double mixed = std::clamp(m(0, 1), -bound, bound);
    const double area = std::sqrt(std::max(bound * bound - mixed * mixed, 0.0));
    const double factor = side_ / unit_ / std::sqrt(m.trace() + 2 * area + 1e-300);
    roots_.emplace_back((Eigen::Array4d(m(0, 0) + area, mixed, m(1, 1) + area, 0) * factor).cast<float>());
  }
}

}  // namespace geodesica

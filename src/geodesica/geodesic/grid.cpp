#include "geodesica/geodesic/grid.h"

namespace geodesica {
namespace {

/// Each corner owns dim² links: (i, i) along axis i, and (i, j) and (j, i) across the face of axes i and j.
std::vector<Link> corner_links(const Lattice& corners, Index dim) {
  std::vector<Link> links;
  links.reserve(corners.size() * dim * dim);
  for (Index corner = 0; corner < corners.size(); ++corner) {
    const Cell cell = corners.cell(corner);
    Cell ahead{};
    for (Index axis = 0; axis < dim; ++axis) {
      Cell step{};
      step[axis] = 1;
      ahead[axis] = corners.holds(cell, step) ? corners.offset(step) : 0;
    }
    for (Index i = 0; i < dim; ++i) {
      for (Index j = 0; j < dim; ++j)
        links.push_back({corner + (i > j ? ahead[j] : 0), corner + ahead[i] + (i < j ? ahead[j] : 0)});
    }
  }
  return links;
}

}  // namespace

Matrix Lattice::points(const RowVector& origin, const RowVector& spacing) const {
  Matrix all(size(), origin.size());
  for (Index i = 0; i < size(); ++i) {
    const Cell at = cell(i);
    for (Index axis = 0; axis < origin.size(); ++axis)
      all(i, axis) = origin[axis] + static_cast<double>(at[axis]) * spacing[axis];
  }
  return all;
}

Grid measure_grid(const Metric& metric, ConstRowView low, ConstRowView high, Index side) {
  const Index dim = metric.dim();
  Grid grid{{{side, side, dim == 2 ? 1 : side}}, low, (high - low) / static_cast<double>(side)};
  const Lattice corners{{side + 1, side + 1, dim == 2 ? 1 : side + 1}};
  const Vector energies = metric.link_energies(corners.points(low, grid.spacing), corner_links(corners, dim));
  grid.tensors.assign(grid.cells.size(), Eigen::Matrix3d::Zero());
  const auto corner_count = Index{1} << dim;
  for (Index index = 0; Eigen::Matrix3d & tensor : grid.tensors) {
    const Index first = corners.offset(grid.cells.cell(index++));
    for (Index bits = 0; bits < corner_count; ++bits) {
      const Cell step{bits & 1, bits >> 1 & 1, bits >> 2 & 1};
      const Eigen::Map<const Matrix> owned(&energies[(first + corners.offset(step)) * dim * dim], dim, dim);
      for (Index i = 0; i < dim; ++i) {
        if (step[i] == 1) continue;
        tensor(i, i) += 2 * owned(i, i);
        for (Index j = 0; j < i; ++j) tensor(j, i) = tensor(i, j) += step[j] == 0 ? owned(j, i) - owned(i, j) : 0;
      }
    }
    tensor /= static_cast<double>(corner_count);
  }
  return grid;
}

}  // namespace geodesica

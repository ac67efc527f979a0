#include "geodesica/geodesic/grid.h"

#include <algorithm>

#include "geodesica/core/indices.h"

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

/// A link far longer than its like on both sides crosses a thin fold. Its ends say nothing of the metric in between,
/// so it is measured in pieces.
void resolve_folds(const Metric& metric, const Lattice& corners, const Matrix& points, std::span<const Link> links,
                   Vector& energies) {
  const Index owned = metric.dim() * metric.dim();
  std::vector<Index> suspects;
  for (Index corner = 0; corner < corners.size(); ++corner) {
    for (Index axis = 0; axis < metric.dim(); ++axis) {
      Cell step{};
      step[axis] = 2;
      const Index place = corners.cell(corner)[axis];
      const Index shift = corners.offset(step) * owned;
      for (Index link = corner * owned; link < (corner + 1) * owned && place >= 2 && place + 3 < corners.extents[axis];
           ++link) {
        if (energies[link] > 6 * std::max(energies[link - shift], energies[link + shift])) suspects.push_back(link);
      }
    }
  }
  std::ranges::sort(suspects);
  suspects.erase(std::ranges::unique(suspects).begin(), suspects.end());
  suspects = thin_out(suspects, corners.size());
  std::vector<Polyline> lines;
  for (const Index link : suspects)
    lines.push_back({.nodes = straight_line(points.row(links[link].from), points.row(links[link].to), 12)});
  measure_all(metric, lines);
  for (size_t i = 0; i < lines.size(); ++i) energies[suspects[i]] = std::pow(lines[i].energies.cwiseSqrt().sum(), 2);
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
  const Matrix points = corners.points(low, grid.spacing);
  const std::vector<Link> links = corner_links(corners, dim);
  Vector energies = metric.link_energies(points, links);
  resolve_folds(metric, corners, points, links, energies);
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

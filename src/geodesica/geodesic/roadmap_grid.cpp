#include <cmath>
#include <numeric>

#include "geodesica/geodesic/roadmap.h"

namespace geodesica {
namespace {

using Cell = std::array<Index, 3>;

/// The cells of a box of up to three dimensions, numbered with the first axis fastest.
struct Lattice {
  Cell extents{1, 1, 1};

  [[nodiscard]] Index size() const { return extents[0] * extents[1] * extents[2]; }
  [[nodiscard]] Index offset(const Cell& cell) const { return cell[0] + extents[0] * (cell[1] + extents[1] * cell[2]); }
  [[nodiscard]] Cell cell(Index i) const {
    return {i % extents[0], i / extents[0] % extents[1], i / extents[0] / extents[1]};
  }
  [[nodiscard]] bool holds(const Cell& cell, const Cell& step) const {
    for (size_t axis = 0; axis < 3; ++axis) {
      if (cell[axis] + step[axis] < 0 || cell[axis] + step[axis] >= extents[axis]) return false;
    }
    return true;
  }
};

/// A cell's tensor, in units of cells, from the energies of its edges and of the diagonals of its faces.
std::vector<Eigen::Matrix3d> cell_tensors(const Metric& metric, const Matrix& corners, const Lattice& lattice,
                                          const Lattice& cells) {
  const Index dim = metric.dim();
  std::vector<Link> links;
  // Each corner owns dim² links: (i, i) along axis i, and (i, j) and (j, i) across the face of axes i and j.
  for (Index corner = 0; corner < lattice.size(); ++corner) {
    const auto ahead = [&](Index axis) {
      Cell step{};
      step[axis] = 1;
      return lattice.holds(lattice.cell(corner), step) ? lattice.offset(step) : 0;
    };
    for (Index i = 0; i < dim; ++i) {
      for (Index j = 0; j < dim; ++j) {
        links.push_back({corner + (i > j ? ahead(j) : 0), corner + ahead(i) + (i < j ? ahead(j) : 0)});
      }
    }
  }
  const Vector energies = metric.link_energies(corners, links);

  std::vector<Eigen::Matrix3d> tensors(cells.size(), Eigen::Matrix3d::Zero());
  for (Index index = 0; index < cells.size(); ++index) {
    Eigen::Matrix3d& tensor = tensors[index];
    const auto corner_count = Index{1} << dim;
    for (Index bits = 0; bits < corner_count; ++bits) {
      const Cell step{bits & 1, bits >> 1 & 1, bits >> 2 & 1};
      const Eigen::Map<const Matrix> owned(
          &energies[(lattice.offset(cells.cell(index)) + lattice.offset(step)) * dim * dim], dim, dim);
      for (Index i = 0; i < dim; ++i) {
        if (step[i] == 1) continue;
        tensor(i, i) += 2 * owned(i, i);
        for (Index j = 0; j < i; ++j) tensor(j, i) = tensor(i, j) += step[j] == 0 ? owned(j, i) - owned(i, j) : 0;
      }
    }
    tensor /= static_cast<double>(corner_count);
  }
  return tensors;
}

/// A step of the stencil, with the share of it that lies in each cell on the way.
struct Stride {
  Cell step;
  std::vector<std::pair<Index, double>> shares;
};

std::vector<Stride> stencil(const Lattice& cells, Index dim) {
  const Index reach = dim == 2 ? 3 : 2;
  const Lattice around{{2 * reach + 1, 2 * reach + 1, dim == 2 ? 1 : 2 * reach + 1}};
  std::vector<Stride> strides;
  for (Index i = around.size() / 2 + 1; i < around.size(); ++i) {
    Stride stride{around.cell(i)};
    for (Index axis = 0; axis < dim; ++axis) stride.step[axis] -= reach;
    if (std::gcd(stride.step[0], std::gcd(stride.step[1], stride.step[2])) != 1) continue;
    constexpr int samples = 12;
    for (int s = 0; s < samples; ++s) {
      Cell at{};
      for (Index axis = 0; axis < dim; ++axis)
        at[axis] = std::lround((s + 0.5) / samples * static_cast<double>(stride.step[axis]));
      if (s == 0 || stride.shares.back().first != cells.offset(at)) stride.shares.emplace_back(cells.offset(at), 0);
      stride.shares.back().second += 1.0 / samples;
    }
    strides.push_back(stride);
  }
  return strides;
}

Matrix lattice_points(const Lattice& lattice, const RowVector& origin, const RowVector& spacing) {
  Matrix points(lattice.size(), origin.size());
  for (Index i = 0; i < lattice.size(); ++i) {
    const Cell cell = lattice.cell(i);
    for (Index axis = 0; axis < origin.size(); ++axis)
      points(i, axis) = origin[axis] + static_cast<double>(cell[axis]) * spacing[axis];
  }
  return points;
}

}  // namespace

Roadmap grid_roadmap(const Metric& metric, ConstRowView low, ConstRowView high, Index cells) {
  const Index dim = metric.dim();
  const Index side = std::lround(std::pow(cells, 1 / static_cast<double>(dim)));
  const Lattice centers{{side, side, dim == 2 ? 1 : side}};
  const Lattice corners{{side + 1, side + 1, dim == 2 ? 1 : side + 1}};
  const RowVector spacing = (high - low) / static_cast<double>(side);
  const std::vector<Eigen::Matrix3d> tensors =
      cell_tensors(metric, lattice_points(corners, low, spacing), corners, centers);

  const std::vector<Stride> strides = stencil(centers, dim);
  std::vector<Link> links;
  Vector lengths(centers.size() * std::ssize(strides));
  links.reserve(lengths.size());
  Vector speeds(centers.size());
  for (const Stride& stride : strides) {
    const Eigen::Vector3d step = Eigen::Map<const Eigen::Vector<Index, 3>>(stride.step.data()).cast<double>();
    for (Index i = 0; i < centers.size(); ++i) {
      // Differences of chords can leave a narrow tensor a little indefinite.
      const double floor = 0.01 * step.cwiseAbs2().dot(tensors[i].diagonal());
      speeds[i] = std::sqrt(std::max(step.dot(tensors[i] * step), floor));
    }
    for (Index i = 0; i < centers.size(); ++i) {
      if (!centers.holds(centers.cell(i), stride.step)) continue;
      double& length = lengths[std::ssize(links)] = 0;
      for (const auto& [offset, share] : stride.shares) length += share * speeds[i + offset];
      links.push_back({i, i + centers.offset(stride.step)});
    }
  }
  return {lattice_points(centers, low + spacing / 2, spacing), links, lengths.head(std::ssize(links)), spacing};
}

}  // namespace geodesica

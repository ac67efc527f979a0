#include <cmath>
#include <numeric>

#include "geodesica/geodesic/grid.h"
#include "geodesica/geodesic/roadmap.h"

namespace geodesica {
namespace {

/// A step of the stencil, with the share of it that lies in each cell on the way.
struct Stride {
  Cell step;
  std::vector<std::pair<Index, double>> shares;
};

std::vector<Stride> stencil_strides(const Lattice& cells, Index dim) {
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

}  // namespace

Roadmap grid_roadmap(const Grid& grid) {
  const auto& [centers, low, spacing, tensors] = grid;
  const Index dim = low.size();

  const std::vector<Stride> strides = stencil_strides(centers, dim);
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
  return {centers.points(low + spacing / 2, spacing), links, lengths.head(std::ssize(links)), spacing};
}

}  // namespace geodesica

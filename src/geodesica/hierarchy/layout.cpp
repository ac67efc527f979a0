#include "geodesica/hierarchy/layout.h"

#include <numbers>

#include "geodesica/core/indices.h"

namespace geodesica::hierarchy {
namespace {

/// A leaf starts this much farther out, so that it is not nearer to its parent than the root is.
constexpr double leaf_reach = 14;
/// Larger families are left as they were drawn.
constexpr Index max_packed = 400;

/// Centres for balls with these radii, inside the unit ball and as far apart as a few rounds of pushing get them.
Matrix pack(const Vector& radii, Index dim, Random& random) {
  const Index count = radii.size();
  Matrix centers = random.normals(count, dim);
  if (dim == 1) {
    for (double edge = -1, unit = 1 / radii.sum(); const Index i : random.shuffled(index_range(0, count))) {
      centers(i, 0) = edge + unit * radii[i];
      edge += 2 * unit * radii[i];
    }
    return centers;
  }
  for (Index i = 0; i < count; ++i)
    centers.row(i) *= (1 - radii[i]) * std::pow(random.uniform(), 1 / static_cast<double>(dim)) / centers.row(i).norm();
  RowVector push(dim);
  for (int round = 0; round < 30 && count <= max_packed; ++round) {
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j < i; ++j) {
        push = centers.row(i) - centers.row(j);
        const double gap = push.norm() + 1e-12;
        const double overlap = 1.2 * (radii[i] + radii[j]) - gap;
        if (overlap <= 0) continue;
        push *= overlap / gap / (radii[i] + radii[j]);
        centers.row(i) += radii[j] * push;
        centers.row(j) -= radii[i] * push;
      }
    }
    for (Index i = 0; i < count; ++i) centers.row(i) *= std::min(1.0, (1 - radii[i]) / centers.row(i).norm());
  }
  return centers;
}

/// Shares a cap out among the nodes of one family.
void divide(const RowVector& middle, double cap, const std::vector<std::int32_t>& family, const Forest& forest,
            Layout& layout, Random& random) {
  const Index dim = middle.size();
  Vector shares(family.size());
  std::ranges::transform(family, shares.data(), [&](std::int32_t node) { return forest.sizes[node]; });
  const double exponent = std::max(1 / static_cast<double>(dim - 1), 0.4);
  const Vector radii = (dim == 2 ? 0.98 : 0.75) * (shares / shares.sum()).array().pow(exponent);
  const Matrix centers = cap * pack(radii, dim - 1, random);
  // A reflection takes the last axis to the middle, and so the others to its tangent plane.
  RowVector mirror = middle;
  mirror[dim - 1] += std::copysign(1.0, middle[dim - 1]);
  mirror.normalize();
  RowVector tangent(dim);
  for (Index i = 0; const std::int32_t node : family) {
    tangent << centers.row(i), 0;
    tangent -= 2 * tangent.dot(mirror) * mirror;
    const double angle = tangent.norm() + 1e-300;
    layout.directions.row(node) = std::cos(angle) * middle + std::sin(angle) / angle * tangent;
    layout.caps[node] = std::max(cap * radii[i++], 1e-9);
  }
}

}  // namespace

Layout lay_out(const Forest& forest, Index dim, Random& random) {
  const Index count = std::ssize(forest.parents);
  Layout layout{RowVector::Unit(dim, 0).replicate(count, 1), Vector(count), Vector::Constant(count, std::numbers::pi)};
  if (forest.roots.size() > 1) divide(RowVector::Unit(dim, 0), std::numbers::pi, forest.roots, forest, layout, random);
  for (const std::int32_t node : forest.order) {
    if (!forest.children[node].empty())
      divide(layout.directions.row(node), layout.caps[node], forest.children[node], forest, layout, random);
    // In the ball, that is the norm cos(cap).
    const double radius = -2 * std::log(std::tan(std::min(layout.caps[node], 1.5) / 2));
    layout.radii[node] = std::min(max_radius, forest.children[node].empty() ? radius + leaf_reach : radius);
  }
  return layout;
}

}  // namespace geodesica::hierarchy

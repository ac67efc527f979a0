#include "geodesica/hierarchy/model.h"

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/spelling.h"

namespace geodesica {

const std::vector<std::string>& hierarchy_geometry_names() {
  static const std::vector<std::string> names{"poincare", "lorentz", "euclidean", "translational"};
  return names;
}

Matrix HierarchyModel::points() const {
  if (geometry != HierarchyGeometry::lorentz) return vectors;
  const Vector factors = 2 / (1 - vectors.rowwise().squaredNorm().array());
  Matrix sheet(vectors.rows(), vectors.cols() + 1);
  sheet << factors.array() - 1, factors.asDiagonal() * vectors;
  return sheet;
}

std::int32_t HierarchyModel::node(const std::string& name) const {
  if (const auto found = hierarchy.find(name)) return *found;
  return static_cast<std::int32_t>(find_name(name, hierarchy.names(), "node"));
}

double HierarchyModel::distance(std::int32_t child, std::int32_t parent) const {
  const auto x = vectors.row(child);
  const auto y = vectors.row(parent);
  if (!is_hyperbolic()) return (x + translation - y).norm();
  return 2 * std::asinh((x - y).norm() / std::sqrt((1 - x.squaredNorm()) * (1 - y.squaredNorm())));
}

double HierarchyModel::depth(std::int32_t node) const {
  if (geometry == HierarchyGeometry::translational) return -vectors.row(node).dot(translation.normalized());
  return is_hyperbolic() ? 2 * std::atanh(vectors.row(node).norm()) : vectors.row(node).norm();
}

double HierarchyModel::is_a(std::int32_t child, std::int32_t parent) const {
  return -distance(child, parent) * (depth(parent) < depth(child) ? 1 : 1000);
}

std::vector<Match> HierarchyModel::nearest(std::int32_t node, Index count, bool above) const {
  if (count < 1) throw InputError("{} matches; ask for 1 or more", count);
  std::vector<Match> matches;
  for (std::int32_t other = 0; other < hierarchy.size(); ++other) {
    if (other != node && (!above || depth(other) < depth(node))) matches.push_back({other, distance(node, other)});
  }
  const auto end = matches.begin() + std::min(count, std::ssize(matches));
  std::ranges::partial_sort(matches, end, {}, [](const Match& match) { return std::pair(match.distance, match.node); });
  matches.erase(end, matches.end());
  return matches;
}

}  // namespace geodesica

#pragma once

#include <algorithm>
#include <span>

#include "geodesica/hierarchy/hierarchy.h"

namespace geodesica::hierarchy {

struct Tie {
  std::int32_t node;
  float weight;
};

/// For each node some others, in the order of their numbers.
using Relation = std::vector<std::vector<Tie>>;

[[nodiscard]] inline bool contains(const std::vector<Tie>& ties, std::int32_t node) {
  return std::ranges::binary_search(ties, node, {}, &Tie::node);
}

[[nodiscard]] Relation parents_of(const Hierarchy& hierarchy);

/// All ancestors, each with the weakest link of its strongest chain. Throws InputError that names a cycle.
[[nodiscard]] Relation closure(const Relation& parents, const std::vector<std::string>& names);
/// The same, or the relation itself if it has a cycle.
[[nodiscard]] Relation closure_if_any(const Relation& parents);

/// How many nodes have each node among their ties.
[[nodiscard]] std::vector<Index> count_mentions(const Relation& relation);

/// The same relation with node `order[i]` called i.
[[nodiscard]] Relation renumbered(const Relation& relation, const std::vector<Index>& order);

/// One parent for each node: among its ancestors, the one with the fewest descendants of those with more than it has.
struct Forest {
  explicit Forest(const Relation& ancestors);

  [[nodiscard]] std::vector<Index> depth_first() const;

  static constexpr std::int32_t none = -1;
  std::vector<std::int32_t> parents;
  std::vector<std::vector<std::int32_t>> children;
  std::vector<std::int32_t> roots;
  std::vector<std::int32_t> order;  ///< Each after its parent.

  std::vector<double> sizes;  ///< Of the subtrees.
};

}  // namespace geodesica::hierarchy

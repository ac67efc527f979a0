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

/// The nodes, each after its parents; none if there is a cycle.
[[nodiscard]] std::vector<std::int32_t> top_down(const Relation& parents);
/// Throws InputError that names a cycle, if there is one.
void require_no_cycle(const Relation& parents, const std::vector<std::string>& names);

/// A list of all ancestors, each with the weakest link of its strongest chain. There must be no cycle.
[[nodiscard]] Relation closure(const Relation& parents);

/// How many nodes have each node among their ties.
[[nodiscard]] std::vector<Index> count_mentions(const Relation& relation);

/// The same relation with node `order[i]` called i.
[[nodiscard]] Relation renumbered(const Relation& relation, const std::vector<Index>& order);

}  // namespace geodesica::hierarchy

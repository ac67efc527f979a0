#pragma once

#include "geodesica/hierarchy/relation.h"

namespace geodesica::hierarchy {

/// One parent for each node: the deepest. If the links have a cycle, it is the one with the fewest children among those
/// with more than the node has.
struct Forest {
  explicit Forest(const Relation& links);

  [[nodiscard]] std::vector<Index> depth_first() const;
  /// Whether `node` is in the subtree of `top`, or is that.
  [[nodiscard]] bool holds(std::int32_t top, std::int32_t node) const {
    return places[top] <= places[node] && places[node] - places[top] < sizes[top];
  }

  static constexpr std::int32_t none = -1;
  bool has_cycle;
  std::vector<std::int32_t> parents;
  std::vector<std::vector<std::int32_t>> children;
  std::vector<std::int32_t> roots;
  std::vector<std::int32_t> order;   ///< Each after its parent; without a cycle, after all its ancestors.
  std::vector<std::int32_t> sizes;   ///< Of the subtrees.
  std::vector<std::int32_t> depths;  ///< 0 for a root.
  std::vector<std::int32_t> places;  ///< In the depth-first order.
};

/// Each node's ancestors, without a list of the pairs (Agrawal, Borgida and Jagadish, 1989). They are the chain above
/// it in a spanning forest, and a few more chains where there are further parents. If the links have a cycle, only a
/// node's own parents count.
class Ancestry {
 public:
  /// A node and the `length` − 1 above it.
  struct Run {
    std::int32_t tip;
    std::int32_t length;
  };

  explicit Ancestry(const Relation& links);

  [[nodiscard]] const Forest& forest() const { return forest_; }
  [[nodiscard]] Index count(std::int32_t node) const { return counts_[node]; }
  [[nodiscard]] Index pairs() const;
  [[nodiscard]] bool contains(std::int32_t node, std::int32_t ancestor) const;
  /// The k-th ancestor, from the forest's parent on.
  [[nodiscard]] std::int32_t at(std::int32_t node, Index k) const;
  /// Appends them all, each with the weight 1.
  void list(std::int32_t node, std::vector<Tie>& out) const;
  /// The ancestors outside the forest's chain, with the tips in depth-first order.
  [[nodiscard]] std::span<const Run> runs(std::int32_t node) const { return runs_[lists_[node]]; }

 private:
  [[nodiscard]] std::int32_t above(std::int32_t node, Index steps) const;
  [[nodiscard]] std::vector<Run> merge_runs(std::int32_t node, const std::vector<Tie>& parents) const;
  [[nodiscard]] Index chain_length(std::int32_t node) const { return forest_.has_cycle ? 0 : forest_.depths[node]; }

  Forest forest_;
  std::vector<std::vector<std::int32_t>> levels_;  ///< The nodes of each depth, in depth-first order.
  std::vector<std::vector<Run>> runs_{1};
  std::vector<std::int32_t> lists_;  ///< Which of those is each node's. A node with one parent shares that one's.
  std::vector<std::int32_t> counts_;
};

}  // namespace geodesica::hierarchy

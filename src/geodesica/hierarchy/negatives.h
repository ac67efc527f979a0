#pragma once

#include "geodesica/core/random.h"
#include "geodesica/hierarchy/ancestry.h"

namespace geodesica::hierarchy {

/// Chooses nodes that are no ancestors. Among many nodes a random one is almost never in the way, so each node
/// remembers the nearest that it has met, and looks for more among its kin and in their memories.
class Negatives {
 public:
  /// The share `searched` of them is found that way, and the rest is drawn evenly.
  Negatives(const Ancestry& ancestry, Index count, double searched);

  /// Appends up to `count` distinct nodes.
  void draw(std::int32_t node, Random& random, std::vector<std::int32_t>& out) const;
  /// A node's own memory, which ends early at a −1. It must not change during a `draw`.
  [[nodiscard]] std::span<std::int32_t> memory(std::int32_t node) {
    return std::span(memories_).subspan(node * kept_, kept_);
  }
  [[nodiscard]] std::vector<std::int32_t>& memories() { return memories_; }
  [[nodiscard]] Index kept() const { return kept_; }

 private:
  [[nodiscard]] std::int32_t propose(std::int32_t node, Index kind, Random& random) const;

  const Ancestry& ancestry_;
  const Forest& forest_;
  Index count_;
  double searched_;
  Index kept_;
  std::vector<std::int32_t> memories_;
  std::vector<std::int32_t> by_size_;
};

}  // namespace geodesica::hierarchy

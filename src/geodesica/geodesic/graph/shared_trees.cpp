#include "geodesica/geodesic/graph/shared_trees.h"

#include <algorithm>

#include "geodesica/core/parallel.h"

namespace geodesica {
namespace {

/// A point's whole tree pays once it ends this many pairs.
constexpr Index shared_ends = 8;
/// In all trees that are kept, at 8 bytes each; but there is always room for the ends of one block.
constexpr Index kept_nodes = Index{12} << 20;
constexpr Index block_ends = 256;

}  // namespace

void SharedTrees::prepare(ConstMatrixView from, ConstMatrixView to, std::span<const Index> pairs) {
  std::map<Key, Index> counts;
  for (const Index i : pairs) {
    ++counts[{from(i, 0), from(i, 1)}];
    ++counts[{to(i, 0), to(i, 1)}];
  }
  const Index room = std::max(kept_nodes / roadmap_.graph().nodes(), block_ends);
  wanted_.clear();
  std::vector<Key> missing;
  for (const auto& [key, count] : counts) {
    if (count < shared_ends || std::ssize(wanted_) == room) continue;
    wanted_.push_back(key);
    if (!trees_.contains(key)) missing.push_back(key);
  }
  std::erase_if(trees_, [&](const auto& entry) {
    return std::ssize(trees_) + std::ssize(missing) > room && !std::ranges::binary_search(wanted_, entry.first);
  });
  std::vector<Roadmap::Tree> grown(missing.size());
  parallel_for(std::ssize(missing),
               [&](Index k) { grown[k] = roadmap_.tree(RowVector{{missing[k].first, missing[k].second}}); });
  for (size_t k = 0; k < missing.size(); ++k) trees_.emplace(missing[k], std::move(grown[k]));
}

const Roadmap::Tree* SharedTrees::find(ConstRowView point) const {
  const Key key{point[0], point[1]};
  return std::ranges::binary_search(wanted_, key) ? &trees_.at(key) : nullptr;
}

}  // namespace geodesica

#include "geodesica/hierarchy/negatives.h"

namespace geodesica::hierarchy {

Negatives::Negatives(const Ancestry& ancestry, Index count, double searched)
    : ancestry_(ancestry),
      forest_(ancestry.forest()),
      count_(count),
      searched_(searched),
      kept_(static_cast<Index>(searched * static_cast<double>(count) / 2)),
      memories_(forest_.order.size() * kept_, Forest::none),
      by_size_(forest_.order) {
  std::ranges::stable_sort(by_size_, std::greater(), [&](std::int32_t node) { return forest_.sizes[node]; });
}

std::int32_t Negatives::propose(std::int32_t node, Index kind, Random& random) const {
  const auto any_of = [&](const auto& list) { return list[random.below(std::ssize(list))]; };
  const auto child_of = [&](std::int32_t parent) {
    return any_of(parent == Forest::none ? forest_.roots : forest_.children[parent]);
  };
  const auto remembered_by = [&](std::int32_t other) {
    return other == Forest::none || kept_ == 0 ? Forest::none : memories_[other * kept_ + random.below(kept_)];
  };
  const auto elder = [&] { return ancestry_.at(node, random.below(ancestry_.count(node))); };
  switch (kind) {
    case 0:
      return by_size_[static_cast<size_t>(std::pow(by_size_.size(), random.uniform())) - 1];  // Mostly large subtrees.
    case 1: {
      const std::int32_t above = elder();
      return forest_.children[above].empty() ? Forest::none : child_of(above);
    }
    case 2: return child_of(forest_.children[node].empty() ? forest_.parents[node] : node);
    case 3: return remembered_by(elder());
    case 4: return remembered_by(child_of(forest_.parents[node]));
    case 5: return remembered_by(remembered_by(node));
    case 6: {
      const std::int32_t near = remembered_by(node);
      return near == Forest::none || forest_.children[near].empty() || random.uniform() < 0.3
                 ? (near == Forest::none ? near : forest_.parents[near])
                 : child_of(near);
    }
    default: return static_cast<std::int32_t>(random.below(std::ssize(forest_.order)));
  }
}

void Negatives::draw(std::int32_t node, Random& random, std::vector<std::int32_t>& out) const {
  const auto first = std::ssize(out);
  for (const std::int32_t known : std::span(memories_).subspan(node * kept_, kept_)) {
    if (known != Forest::none) out.push_back(known);
  }
  for (Index tries = 0, kind = random.below(8); tries < count_ && std::ssize(out) < first + count_;
       ++tries, kind = (kind + 1) % 8) {
    const std::int32_t other = propose(node, searched_ == 1 || random.uniform() < searched_ ? kind : 7, random);
    if (other == Forest::none || other == node) continue;
    int repeats = 0;
    for (const std::int32_t taken : std::span(out).subspan(first)) repeats += taken == other ? 1 : 0;
    if (repeats == 0 && !ancestry_.contains(node, other)) out.push_back(other);
  }
}

}  // namespace geodesica::hierarchy

#include "geodesica/hierarchy/relation.h"

#include <fmt/ranges.h>

#include "geodesica/core/error.h"

namespace geodesica::hierarchy {
namespace {

constexpr Index max_pairs = 50'000'000;

void keep_heaviest(std::vector<Tie>& ties) {
  std::ranges::sort(ties, {}, [](const Tie& tie) { return std::pair(tie.node, -tie.weight); });
  ties = {ties.begin(), std::ranges::unique(ties, {}, &Tie::node).begin()};
}

/// The nodes, each after its parents. If there is a cycle, it goes to `cycle` instead.
std::vector<std::int32_t> top_down(const Relation& parents, std::vector<std::int32_t>& cycle) {
  enum class Mark : std::uint8_t { fresh, open, done };
  std::vector marks(parents.size(), Mark::fresh);
  std::vector<size_t> visited(parents.size(), 0);
  std::vector<std::int32_t> order;
  for (std::int32_t start = 0; start < std::ssize(parents); ++start) {
    for (std::vector<std::int32_t> stack(marks[start] == Mark::fresh ? 1 : 0, start); !stack.empty();) {
      const std::int32_t node = stack.back();
      marks[node] = visited[node] == parents[node].size() ? Mark::done : Mark::open;
      if (marks[node] == Mark::done) {
        order.push_back(node);
        stack.pop_back();
      } else if (const std::int32_t next = parents[node][visited[node]++].node; marks[next] == Mark::open) {
        cycle = {std::ranges::find(stack, next), stack.end()};
        return {};
      } else if (marks[next] == Mark::fresh) {
        stack.push_back(next);
      }
    }
  }
  return order;
}

}  // namespace

std::vector<std::int32_t> top_down(const Relation& parents) {
  std::vector<std::int32_t> cycle;
  return top_down(parents, cycle);
}

Relation closure(const Relation& parents) {
  Relation ancestors = parents;
  Index pairs = 0;
  for (const std::int32_t node : top_down(parents)) {
    for (const Tie& parent : parents[node]) {
      for (const Tie& above : ancestors[parent.node])
        ancestors[node].push_back({above.node, std::min(parent.weight, above.weight)});
    }
    keep_heaviest(ancestors[node]);
    pairs += std::ssize(ancestors[node]);
    if (pairs > max_pairs)
      throw InputError(
          "a split, or links of different weights, need a list of all pairs, which is past the limit of {}; cut the "
          "hierarchy's depth, or leave the weights out",
          max_pairs);
  }
  return ancestors;
}

Relation parents_of(const Hierarchy& hierarchy) {
  Relation parents(hierarchy.size());
  for (const Hierarchy::Link& link : hierarchy.links()) parents[link.child].push_back({link.parent, link.weight});
  std::ranges::for_each(parents, keep_heaviest);
  return parents;
}

void require_no_cycle(const Relation& parents, const std::vector<std::string>& names) {
  std::vector<std::int32_t> cycle;
  top_down(parents, cycle);
  if (cycle.empty()) return;
  std::vector<std::string> chain;
  for (const std::int32_t node : std::span(cycle).first(std::min<size_t>(cycle.size(), 20)))
    chain.push_back(names[node]);
  throw InputError("the links form the cycle {} → {}{}; remove one of them, or give {}", fmt::join(chain, " → "),
                   cycle.size() > 20 ? "… → " : "", chain[0], switch_option("no-closure"));
}

std::vector<Index> count_mentions(const Relation& relation) {
  std::vector<Index> counts(relation.size(), 0);
  for (const std::vector<Tie>& ties : relation) {
    for (const Tie& tie : ties) ++counts[tie.node];
  }
  return counts;
}

Relation renumbered(const Relation& relation, const std::vector<Index>& order) {
  std::vector<std::int32_t> numbers(order.size());
  for (std::int32_t i = 0; i < std::ssize(order); ++i) numbers[order[i]] = i;
  Relation result;
  for (const Index node : order) {
    for (Tie& tie : result.emplace_back(relation[node])) tie.node = numbers[tie.node];
    keep_heaviest(result.back());
  }
  return result;
}

}  // namespace geodesica::hierarchy

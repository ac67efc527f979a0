#include "geodesica/hierarchy/relation.h"

#include <fmt/ranges.h>

#include <numeric>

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

Relation close(const Relation& parents, const std::vector<std::int32_t>& order) {
  Relation ancestors = parents;
  Index pairs = 0;
  for (const std::int32_t node : order) {
    for (const Tie& parent : parents[node]) {
      for (const Tie& above : ancestors[parent.node])
        ancestors[node].push_back({above.node, std::min(parent.weight, above.weight)});
    }
    keep_heaviest(ancestors[node]);
    pairs += std::ssize(ancestors[node]);
    if (pairs > max_pairs)
      throw InputError("the closure is past the limit of {} pairs; cut the hierarchy's depth", max_pairs);
  }
  return ancestors;
}

}  // namespace

Relation parents_of(const Hierarchy& hierarchy) {
  Relation parents(hierarchy.size());
  for (const Hierarchy::Link& link : hierarchy.links()) parents[link.child].push_back({link.parent, link.weight});
  std::ranges::for_each(parents, keep_heaviest);
  return parents;
}

Relation closure(const Relation& parents, const std::vector<std::string>& names) {
  std::vector<std::int32_t> cycle;
  const std::vector<std::int32_t> order = top_down(parents, cycle);
  if (cycle.empty()) return close(parents, order);
  std::vector<std::string> chain;
  for (const std::int32_t node : std::span(cycle).first(std::min<size_t>(cycle.size(), 20)))
    chain.push_back(names[node]);
  throw InputError("the links form the cycle {} → {}{}; remove one of them, or give --no-closure",
                   fmt::join(chain, " → "), cycle.size() > 20 ? "… → " : "", chain[0]);
}

Relation closure_if_any(const Relation& parents) {
  std::vector<std::int32_t> cycle;
  return close(parents, top_down(parents, cycle));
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

std::vector<Index> Forest::depth_first() const {
  std::vector<Index> nodes;
  for (std::vector<std::int32_t> stack = roots; !stack.empty();) {
    const std::vector<std::int32_t>& below = children[nodes.emplace_back(stack.back())];
    stack.pop_back();
    stack.insert(stack.end(), below.begin(), below.end());
  }
  return nodes;
}

Forest::Forest(const Relation& ancestors)
    : parents(ancestors.size(), none), children(ancestors.size()), order(ancestors.size()), sizes(ancestors.size(), 1) {
  const std::vector<Index> descendants = count_mentions(ancestors);
  const auto rank = [&](std::int32_t node) { return std::pair(descendants[node], node); };
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), rank);
  for (const std::int32_t node : order) {
    std::int32_t& parent = parents[node];
    for (const Tie& tie : ancestors[node]) {
      if (rank(tie.node) > rank(node) && (parent == none || rank(tie.node) < rank(parent))) parent = tie.node;
    }
    (parent == none ? roots : children[parent]).push_back(node);
  }

  for (auto node = order.rbegin(); node != order.rend(); ++node) {
    if (parents[*node] != none) sizes[parents[*node]] += sizes[*node];
  }
}

}  // namespace geodesica::hierarchy

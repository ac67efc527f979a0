#include "geodesica/hierarchy/ancestry.h"

#include <bit>
#include <numeric>

#include "geodesica/core/error.h"

namespace geodesica::hierarchy {
namespace {

constexpr Index max_runs = 100'000'000;

}  // namespace

Forest::Forest(const Relation& links)
    : parents(links.size(), none),
      children(links.size()),
      order(top_down(links)),
      sizes(links.size(), 1),
      depths(links.size(), 0),
      places(links.size()) {
  has_cycle = order.size() < links.size();
  const std::vector<Index> mentions = count_mentions(links);
  const auto rank = [&](std::int32_t node) { return std::pair(has_cycle ? mentions[node] : -depths[node], node); };
  if (has_cycle) {
    order.resize(links.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, std::greater(), rank);
  }
  for (const std::int32_t node : order) {
    std::int32_t& parent = parents[node];
    for (const Tie& tie : links[node]) {
      if ((!has_cycle || rank(tie.node) > rank(node)) && (parent == none || rank(tie.node) < rank(parent)))
        parent = tie.node;
    }
    if (parent != none) depths[node] = depths[parent] + 1;
    (parent == none ? roots : children[parent]).push_back(node);
  }
  for (auto node = order.rbegin(); node != order.rend(); ++node) {
    if (parents[*node] != none) sizes[parents[*node]] += sizes[*node];
  }
  for (std::int32_t place = 0; const Index node : depth_first()) places[node] = place++;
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

Ancestry::Ancestry(const Relation& links) : forest_(links), lists_(links.size(), 0), counts_(links.size()) {
  for (const Index node : forest_.depth_first()) {
    levels_.resize(std::max<size_t>(levels_.size(), forest_.depths[node] + 1));
    levels_[forest_.depths[node]].push_back(static_cast<std::int32_t>(node));
  }
  Index stored = 0;
  for (const std::int32_t node : forest_.order) {
    if (const std::int32_t parent = forest_.parents[node]; links[node].size() == 1 && !forest_.has_cycle) {
      lists_[node] = lists_[parent];
      counts_[node] = counts_[parent] + 1;
      continue;
    }
    lists_[node] = static_cast<std::int32_t>(runs_.size());
    runs_.push_back(merge_runs(node, links[node]));
    counts_[node] = static_cast<std::int32_t>(chain_length(node));
    for (const Run& run : runs_.back()) counts_[node] += run.length;
    stored += std::ssize(runs_.back());
    if (stored > max_runs)
      throw InputError("the ancestors form over {} separate chains; give fewer nodes several parents", max_runs);
  }
}

std::vector<Ancestry::Run> Ancestry::merge_runs(std::int32_t node, const std::vector<Tie>& parents) const {
  std::vector<Run> found;
  for (const Tie& parent : parents) {
    found.push_back({parent.node, 1});
    if (!forest_.has_cycle) found.insert(found.end(), runs(parent.node).begin(), runs(parent.node).end());
  }
  std::ranges::sort(found, {}, [&](const Run& run) { return forest_.places[run.tip]; });
  if (forest_.has_cycle) return found;
  std::vector<Run> kept;
  for (size_t i = 0; i < found.size(); ++i) {
    const std::int32_t tip = found[i].tip;
    if (forest_.holds(tip, node) || (i + 1 < found.size() && forest_.holds(tip, found[i + 1].tip))) continue;
    // The run ends where it meets the node's own chain, or the run before it.
    const auto is_new = [&](std::int32_t steps) {
      const std::int32_t top = above(tip, steps);
      return !forest_.holds(top, node) && (kept.empty() || !forest_.holds(top, kept.back().tip));
    };
    std::int32_t length = 1;
    for (std::int32_t step = std::bit_floor<std::uint32_t>(forest_.depths[tip]); step > 0; step /= 2) {
      if (length + step <= forest_.depths[tip] + 1 && is_new(length + step - 1)) length += step;
    }
    kept.push_back({tip, length});
  }
  return {kept.begin(), kept.end()};
}

std::int32_t Ancestry::above(std::int32_t node, Index steps) const {
  // About as many steps as a search takes.
  constexpr Index walked = 12;
  if (steps > walked) {
    const std::vector<std::int32_t>& level = levels_[forest_.depths[node] - steps];
    return *--std::ranges::upper_bound(level, forest_.places[node], {}, [&](Index i) { return forest_.places[i]; });
  }
  while (steps-- > 0) node = forest_.parents[node];
  return node;
}

Index Ancestry::pairs() const { return std::accumulate(counts_.begin(), counts_.end(), Index{0}); }

bool Ancestry::contains(std::int32_t node, std::int32_t ancestor) const {
  if (!forest_.has_cycle && forest_.holds(ancestor, node)) return ancestor != node;
  if (counts_[node] == chain_length(node)) return false;
  const std::span<const Run> own = runs(node);
  const auto next = std::ranges::lower_bound(own, forest_.places[ancestor], {},
                                             [&](const Run& run) { return forest_.places[run.tip]; });
  return next != own.end() && (forest_.has_cycle ? next->tip == ancestor : forest_.holds(ancestor, next->tip));
}

std::int32_t Ancestry::at(std::int32_t node, Index k) const {
  if (k < chain_length(node)) return above(node, k + 1);
  k -= chain_length(node);
  auto run = runs(node).begin();
  while (k >= run->length) k -= (run++)->length;
  return above(run->tip, k);
}

void Ancestry::list(std::int32_t node, std::vector<Tie>& out) const {
  const auto add = [&](std::int32_t next, Index length) {
    for (; length-- > 0; next = forest_.parents[next]) out.push_back({next, 1});
  };
  add(forest_.parents[node], chain_length(node));
  for (const Run& run : runs(node)) add(run.tip, run.length);
}

}  // namespace geodesica::hierarchy

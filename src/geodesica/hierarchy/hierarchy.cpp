#include "geodesica/hierarchy/hierarchy.h"

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/random.h"
#include "geodesica/hierarchy/relation.h"
#include "geodesica/io/edges.h"
#include "geodesica/io/file.h"

namespace geodesica {

Hierarchy Hierarchy::read(const std::filesystem::path& edges, bool parent_first, const std::string& encoding) {
  Hierarchy hierarchy;
  hierarchy.notes_ = with_place(edges.string(), [&] {
    return io::table_edges(io::read_edge_table(edges, encoding), parent_first,
                           [&](const io::Edge& edge) { hierarchy.link(edge.child, edge.parent, edge.weight); });
  });
  return hierarchy;
}

void Hierarchy::write(const std::filesystem::path& edges) const {
  std::string text;
  for (const Link& link : links_) text += io::edge_line({names_[link.child], names_[link.parent], link.weight});
  io::write_file(edges, {text});
}

Hierarchy Hierarchy::of_similarities(const Matrix& similarities, const std::vector<std::string>& names) {
  const Index count = similarities.rows();
  if (similarities.cols() != count || count < 3 || !similarities.allFinite()) {
    throw InputError("the similarities are ({}, {}); give a square matrix of finite numbers for 3 nodes or more", count,
                     similarities.cols());
  }
  Hierarchy hierarchy;
  for (Index i = 0; i < (names.empty() ? count : std::ssize(names)); ++i)
    hierarchy.add(names.empty() ? std::to_string(i) : names[i]);
  if (hierarchy.size() != count)
    throw InputError("{} distinct names for {} rows; give one for each", hierarchy.size(), count);
  const Index kept = std::clamp<Index>(count / 5, 1, 10);
  for (Index i = 0; i < count; ++i) {
    std::vector<Index> order = index_range(0, count);
    order.erase(order.begin() + i);
    std::ranges::partial_sort(order, order.begin() + kept, {},
                              [&](Index j) { return std::pair(-similarities(i, j), j); });
    for (Index k = 0; k < kept; ++k)
      hierarchy.link(hierarchy.names_[i], hierarchy.names_[order[k]], 1 / static_cast<double>(k + 1));
  }
  return hierarchy;
}

std::int32_t Hierarchy::add(const std::string& name) {
  const auto [entry, is_new] = numbers_.try_emplace(name, names_.size());
  if (is_new) names_.push_back(name);
  return entry->second;
}

void Hierarchy::link(const std::string& child, const std::string& parent, double weight) {
  if (child.empty() || parent.empty() || !(weight > 0 && weight < 1e30))
    throw InputError("the link from '{}' to '{}' has the weight {}; give two names, and a weight above 0", child,
                     parent, weight);
  const Link link{add(child), add(parent), static_cast<float>(weight)};
  if (link.child != link.parent) links_.push_back(link);
}

std::optional<std::int32_t> Hierarchy::find(const std::string& name) const {
  const auto found = numbers_.find(name);
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

bool Hierarchy::looks_upside_down() const {
  std::vector<bool> is_child(size());
  std::vector<bool> is_parent(size());
  for (const Link& link : links_) is_child[link.child] = is_parent[link.parent] = true;
  return std::ranges::count(is_child, false) > 2 * std::ranges::count(is_parent, false) + 1;
}

HierarchySplit split_closure(const Hierarchy& whole, double share, std::uint64_t seed) {
  if (!(share > 0 && share < 1)) throw InputError("the share is {}; choose one between 0 and 1", share);
  const hierarchy::Relation parents = hierarchy::parents_of(whole);
  hierarchy::require_no_cycle(parents, whole.names());
  const hierarchy::Relation ancestors = hierarchy::closure(parents);
  const std::vector<Index> descendants = hierarchy::count_mentions(ancestors);
  std::vector<Hierarchy::Link> pairs;
  std::vector<Index> eligible;
  for (std::int32_t node = 0; node < whole.size(); ++node) {
    for (const hierarchy::Tie& tie : ancestors[node]) {
      if (descendants[node] > 0 && !ancestors[tie.node].empty()) eligible.push_back(std::ssize(pairs));
      pairs.push_back({node, tie.node, tie.weight});
    }
  }
  if (eligible.empty()) throw InputError("every pair involves a root or a leaf; give a deeper hierarchy");
  eligible = Random(seed).shuffled(std::move(eligible));
  eligible.resize(std::clamp<Index>(std::lround(share * static_cast<double>(pairs.size())), 1, std::ssize(eligible)));
  std::ranges::sort(eligible);
  HierarchySplit split;
  for (Index i = 0; const Hierarchy::Link& pair : pairs) {
    (std::ranges::binary_search(eligible, i++) ? split.held_out : split.training)
        .link(whole.names()[pair.child], whole.names()[pair.parent], pair.weight);
  }
  return split;
}

}  // namespace geodesica

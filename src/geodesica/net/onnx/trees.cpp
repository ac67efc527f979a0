#include "geodesica/net/onnx/trees.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "geodesica/core/error.h"
#include "geodesica/net/graph/budget.h"

namespace geodesica::onnx {
namespace {

[[noreturn]] void refuse_trees() { throw InputError("its trees are damaged; export the model again"); }

const std::vector<Index>& tree_integers(const Node& node, const char* name, size_t count) {
  const Attribute* attribute = node.find(name);
  if (attribute == nullptr || attribute->integers.size() != count) refuse_trees();
  return attribute->integers;
}

/// Every comparison becomes "up to the threshold" or "equal to it".
net::Forest::Split split_of(const std::string& mode, float threshold, std::int32_t yes, std::int32_t no,
                            bool missing_is_yes) {
  const bool is_strict = mode == "BRANCH_LT" || mode == "BRANCH_GTE";
  const bool is_negated = mode == "BRANCH_GT" || mode == "BRANCH_GTE" || mode == "BRANCH_NEQ";
  if (!is_strict && !is_negated && mode != "BRANCH_LEQ" && mode != "BRANCH_EQ") refuse_trees();
  // The kernels take a subnormal number for 0.
  const float below = std::min(std::nextafter(threshold, -INFINITY), threshold - std::numeric_limits<float>::min());
  return {.threshold = is_strict ? below : threshold,
          .next = {is_negated ? yes : no, is_negated ? no : yes},
          .by_equality = mode == "BRANCH_EQ" || mode == "BRANCH_NEQ",
          .missing_way = (missing_is_yes || mode == "BRANCH_NEQ") != is_negated};
}

/// The nodes without a parent. Sorting all nodes after their parents shows that no way runs in a circle.
std::vector<std::int32_t> roots_of(const std::vector<net::Forest::Split>& nodes, const std::vector<bool>& is_leaf) {
  std::vector<Index> waiting(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const std::int32_t child : nodes[i].next) waiting[child] += is_leaf[i] ? 0 : 1;
  }
  std::vector<std::int32_t> order;
  for (std::int32_t i = 0; i < std::ssize(nodes); ++i) {
    if (waiting[i] == 0) order.push_back(i);
  }
  const size_t roots = order.size();
  for (size_t k = 0; k < order.size(); ++k) {
    for (const std::int32_t child : nodes[order[k]].next) {
      if (!is_leaf[order[k]] && --waiting[child] == 0) order.push_back(child);
    }
  }
  if (order.size() != nodes.size()) refuse_trees();
  order.resize(roots);
  return order;
}

}  // namespace

std::vector<float> numbers_of(const Node& node, const std::string& attribute) {
  const Attribute* found = node.find(attribute);
  if (found == nullptr) found = node.find(attribute + "_as_tensor");
  if (found == nullptr) return {};
  if (found->kind == Attribute::Kind::tensor) return tensor_values(found->tensor);
  return found->integers.empty() ? found->reals : std::vector<float>(found->integers.begin(), found->integers.end());
}

net::Forest read_trees(const Node& node, Index classes) {
  const std::vector<float> thresholds = numbers_of(node, "nodes_values");
  const std::vector<float> weights = numbers_of(node, "class_weights");
  const size_t count = thresholds.size();
  const Attribute* modes = node.find("nodes_modes");
  if (modes == nullptr || modes->texts.size() != count || weights.empty()) refuse_trees();
  const std::vector<Index>& trees = tree_integers(node, "nodes_treeids", count);
  const std::vector<Index>& ids = tree_integers(node, "nodes_nodeids", count);
  const std::vector<Index>& features = tree_integers(node, "nodes_featureids", count);
  const std::vector<Index>& yes = tree_integers(node, "nodes_truenodeids", count);
  const std::vector<Index>& no = tree_integers(node, "nodes_falsenodeids", count);
  std::vector<float> missing = numbers_of(node, "nodes_missing_value_tracks_true");
  missing.resize(count);
  std::map<std::pair<Index, Index>, std::int32_t> places;
  for (size_t i = 0; i < count; ++i) places.emplace_hint(places.end(), std::pair(trees[i], ids[i]), i);
  const auto place = [&](Index tree, Index id) {
    const auto found = places.find({tree, id});
    if (found == places.end()) refuse_trees();
    return found->second;
  };

  net::Forest forest;
  std::vector<bool> is_leaf;
  for (std::int32_t i = 0; i < static_cast<std::int32_t>(count); ++i) {
    is_leaf.push_back(modes->texts[i] == "LEAF");
    if (is_leaf.back()) {
      forest.nodes.push_back({.next = {i, i}});
      continue;
    }
    forest.nodes.push_back(
        split_of(modes->texts[i], thresholds[i], place(trees[i], yes[i]), place(trees[i], no[i]), missing[i] != 0));
    forest.nodes.back().feature = static_cast<std::int32_t>(std::clamp<Index>(features[i], -1, net::max_row_size));
  }
  forest.roots = roots_of(forest.nodes, is_leaf);

  const std::vector<Index>& scored = tree_integers(node, "class_ids", weights.size());
  const std::vector<Index>& scored_trees = tree_integers(node, "class_treeids", weights.size());
  const std::vector<Index>& scored_nodes = tree_integers(node, "class_nodeids", weights.size());
  const auto [lowest, highest] = std::ranges::minmax(scored);
  if (lowest < 0 || highest >= classes) refuse_trees();
  forest.width = classes == 2 && lowest == highest ? 1 : classes;
  net::Budget::spend(std::ssize(thresholds), static_cast<double>(forest.width));
  forest.scores.resize(count * forest.width);
  for (size_t k = 0; k < weights.size(); ++k)
    forest.scores[place(scored_trees[k], scored_nodes[k]) * forest.width + scored[k] % forest.width] += weights[k];
  return forest;
}

}  // namespace geodesica::onnx

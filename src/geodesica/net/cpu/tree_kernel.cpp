#include <algorithm>
#include <cmath>

#include "geodesica/net/cpu/kernel.h"

namespace geodesica::net {
namespace {

/// Rows that descend a tree together, so that their waits for memory overlap.
constexpr Index tree_lanes = 8;

void add_tree(const Forest& forest, std::int32_t root, const float* x, Index features, Index rows, float* out) {
  std::array<std::int32_t, tree_lanes> at{};
  at.fill(root);
  for (bool moves = true; std::exchange(moves, false);) {
    for (Index i = 0; i < rows; ++i) {
      const Forest::Split& split = forest.nodes[at[i]];
      const float value = x[i * features + split.feature];
      bool way = value <= split.threshold;
      if (split.by_equality || std::isnan(value)) [[unlikely]]
        way = std::isnan(value) ? split.missing_way : value == split.threshold;
      moves |= std::exchange(at[i], split.next[static_cast<size_t>(way)]) != split.next[static_cast<size_t>(way)];
    }
  }
  for (Index i = 0; i < rows; ++i) {
    for (Index k = 0; k < forest.width; ++k) out[i * forest.width + k] += forest.scores[at[i] * forest.width + k];
  }
}

}  // namespace

Kernel kernel_of(const op::Trees& op, const Node& node) {
  return {[forest = op.forest, lines = node.shape[0], features = node.inputs[0]->shape[1]](const Buffers& b) {
    const auto [first, end] = b.share(b.rows * lines);
    std::fill(b.out + first * forest->width, b.out + end * forest->width, 0.0F);
    for (const std::int32_t root : forest->roots) {
      for (Index row = first; row < end; row += tree_lanes) {
        add_tree(*forest, root, b.inputs[0] + row * features, features, std::min(tree_lanes, end - row),
                 b.out + row * forest->width);
      }
    }
  }};
}

}  // namespace geodesica::net

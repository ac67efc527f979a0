#pragma once

#include <array>
#include <cstdint>

#include "geodesica/net/graph/graph.h"

namespace geodesica::net {

/// Decision trees, each of which leads a row to a leaf with some scores.
struct Forest {
  /// A leaf is a node that leads to itself.
  struct Split {
    float threshold = 0;
    std::int32_t feature = 0;
    std::array<std::int32_t, 2> next{};  ///< For a value above the threshold, and for one up to it.
    bool by_equality = false;            ///< Whether only the threshold itself takes the second way.
    bool missing_way = false;            ///< The entry of `next` that NaN takes.
  };

  std::vector<Split> nodes;
  std::vector<std::int32_t> roots;
  Index width = 1;
  std::vector<float> scores;  ///< `width` for each node.
};

/// The sum of the trees' scores for each row of x, which is (rows, features). Its derivative is zero.
[[nodiscard]] Value sum_trees(const Value& x, std::shared_ptr<const Forest> forest);

}  // namespace geodesica::net

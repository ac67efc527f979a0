#pragma once

#include <string>
#include <vector>

#include "geodesica/io/file.h"

namespace geodesica::io {

struct Edge {
  std::string child;
  std::string parent;
  double weight = 1;
};

/// Calls `take` for each line of child, parent and perhaps a weight. A header may name the columns in either order.
void read_edges(const Path& path, bool parent_first, const std::function<void(const Edge&)>& take);

/// A line that `read_edges` reads back as it is.
[[nodiscard]] std::string edge_line(const Edge& edge);

}  // namespace geodesica::io

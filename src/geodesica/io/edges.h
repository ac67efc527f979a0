#pragma once

#include <functional>
#include <string>
#include <vector>

#include "geodesica/io/file.h"
#include "geodesica/io/table.h"

namespace geodesica::io {

/// A root is its own parent.
struct Edge {
  std::string child;
  std::string parent;
  double weight = 1;
};

/// A file of links, as docs/hierarchies.md describes it. Errors leave out the file's name.
[[nodiscard]] Table read_edge_table(const Path& path, const std::string& encoding = {});

/// Calls `take` for each row of child, parent and perhaps a weight, and gives a note on what it chose by itself.
Diagnostics table_edges(const Table& table, bool parent_first, const std::function<void(const Edge&)>& take);

/// A line that is read back as it is.
[[nodiscard]] std::string edge_line(const Edge& edge);

}  // namespace geodesica::io

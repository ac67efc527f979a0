#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "geodesica/core/diagnostic.h"
#include "geodesica/core/matrix.h"

namespace geodesica {

/// Named nodes, with links from children to their parents.
class Hierarchy {
 public:
  struct Link {
    std::int32_t child;
    std::int32_t parent;
    float weight;
  };

  /// A file in the form of docs/hierarchies.md.
  [[nodiscard]] static Hierarchy read(const std::filesystem::path& edges, bool parent_first = false,
                                      const std::string& encoding = {});
  /// Links each node to the ten most similar ones. Such links go both ways, so they have no closure.
  [[nodiscard]] static Hierarchy of_similarities(const Matrix& similarities,
                                                 const std::vector<std::string>& names = {});
  /// Writes the links as a file that `read` opens.
  void write(const std::filesystem::path& edges) const;

  /// Gives the node's number, which counts from 0 in the order of first mention.
  std::int32_t add(const std::string& name);
  /// A link from a node to itself only adds the node. Of repeated links, the heaviest counts.
  void link(const std::string& child, const std::string& parent, double weight = 1);

  /// The number of nodes.
  [[nodiscard]] Index size() const { return std::ssize(names_); }
  /// Each name stands at the number of its node.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  /// The links, by the nodes' numbers.
  [[nodiscard]] const std::vector<Link>& links() const { return links_; }
  /// The node's number, or nothing for an unknown name.
  [[nodiscard]] std::optional<std::int32_t> find(const std::string& name) const;
  /// Whether there are far more roots than leaves, as when the links were given parent first.
  [[nodiscard]] bool looks_upside_down() const;
  /// What `read` left out or chose by itself.
  [[nodiscard]] const Diagnostics& notes() const { return notes_; }

 private:
  std::vector<std::string> names_;
  std::unordered_map<std::string, std::int32_t> numbers_;
  std::vector<Link> links_;
  Diagnostics notes_;
};

struct HierarchySplit {
  Hierarchy training;  ///< All other pairs of the closure; fit it without a closure.
  Hierarchy held_out;
};

/// Holds out a random `share` of the closure's pairs, among those that involve neither a root nor a leaf.
[[nodiscard]] HierarchySplit split_closure(const Hierarchy& whole, double share = 0.05, std::uint64_t seed = 0);

}  // namespace geodesica

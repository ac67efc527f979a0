#include "cli/commands.h"
#include "geodesica/hierarchy/model.h"

namespace geodesica::cli {

Results run_hierarchy_query(Arguments& arguments) {
  std::string folder;
  std::string name;
  std::vector<std::string> others;
  Index count = 10;
  bool ancestors = false;
  arguments.required("model", folder, "A model folder");
  arguments.required("node", name, "A node's name");
  arguments.optional("others", others, "Nodes to compare it with; by default the nearest");
  arguments.optional("-k,--count", count, "How many of the nearest");
  arguments.optional("--ancestors", ancestors, "Only the likely ancestors");
  arguments.parse("model dog --ancestors");
  const HierarchyModel model = HierarchyModel::load(folder);
  const std::int32_t node = model.node(name);
  std::vector<std::int32_t> nodes{node};
  for (const std::string& other : others) nodes.push_back(model.node(other));
  for (const Match& match : others.empty() ? model.nearest(node, count, ancestors) : std::vector<Match>())
    nodes.push_back(match.node);
  Results results({"node", "distance", "depth", "is_a"});
  for (const std::int32_t other : nodes)
    results.add(
        {model.hierarchy.names()[other], model.distance(node, other), model.depth(other), model.is_a(node, other)});
  return results;
}

}  // namespace geodesica::cli

#include "cli/commands.h"
#include "cli/data.h"
#include "geodesica/core/error.h"
#include "geodesica/hierarchy/hierarchy.h"

namespace geodesica::cli {

Results run_hierarchy_split(Arguments& arguments) {
  std::string file;
  std::string training;
  std::string held_out;
  double share = 0.05;
  bool parent_first = false;
  Index seed = 0;
  arguments.required("edges", file, "Lines of child, tab, parent");
  arguments.required_output("-o,--output", training, "Where to write the pairs to train on, with --no-closure");
  arguments.required_output("--held-out", held_out, "Where to write the others");
  arguments.optional("--share", share, "Of the closure's pairs that is held out");
  arguments.optional("--parent-first", parent_first, "Each line has the parent before the child");
  arguments.optional("--seed", seed, "For the draw");
  std::string encoding;
  declare_encoding(arguments, encoding);
  arguments.parse("edges.tsv -o train.tsv --held-out test.tsv");
  const Hierarchy whole = Hierarchy::read(file, parent_first, encoding);
  print_notes(file, whole.notes());
  warn_of_look_alikes(file, whole.names());
  const HierarchySplit split = with_place(file, [&] { return split_closure(whole, share, seed); });
  split.training.write(training);
  split.held_out.write(held_out);
  Results results({"training", "held_out"});
  results.add({std::ssize(split.training.links()), std::ssize(split.held_out.links())});
  return results;
}

}  // namespace geodesica::cli

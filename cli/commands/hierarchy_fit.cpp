#include "cli/commands.h"
#include "cli/data.h"
#include "cli/interruption.h"
#include "cli/progress_bar.h"
#include "geodesica/core/error.h"
#include "geodesica/core/spelling.h"
#include "geodesica/hierarchy/model.h"
#include "geodesica/io/array_file.h"
#include "geodesica/io/checkpoint.h"

namespace geodesica::cli {
namespace {

Hierarchy read_similarities(const std::string& file, const std::string& names) {
  const Matrix matrix = to_matrix(read_numbers(file));
  return with_place(file, [&] {
    return Hierarchy::of_similarities(
        matrix, names.empty() ? std::vector<std::string>() : io::read_labels(names, matrix.rows()));
  });
}

}  // namespace

Results run_hierarchy_fit(Arguments& arguments) {
  std::string file;
  std::string output;
  std::string geometry = "poincare";
  std::string optimizer = "auto";
  std::string names;
  std::string base;
  bool no_closure = false;
  bool parent_first = false;
  bool similarity = false;
  Index seed = 0;
  HierarchyOptions options;
  arguments.required("edges", file, "A table of child, parent and perhaps a weight; or a Newick or OBO file");
  arguments.required_output("-o,--output", output, "The model folder to write");
  arguments.optional("--dim", options.dim, "The dimension");
  arguments.choice("--geometry", geometry, hierarchy_geometry_names(), "The space");
  arguments.optional("--no-closure", no_closure, "Train on the links as given, not on all ancestors");
  arguments.optional("--parent-first", parent_first, "Each line has the parent before the child");
  arguments.optional("--similarity", similarity, "The file is a square matrix of similarities");
  arguments.optional("--names", names, "A name for each row of that matrix");
  arguments.optional("--extend", base, "A model whose nodes stay where they are");
  arguments.choice("--optimizer", optimizer, hierarchy_optimizer_names(), "How points move");
  arguments.optional("--random-start", options.random_start, "Start near the origin, not from a layout of the tree");
  arguments.optional("--epochs", options.epochs, "Passes over the pairs; by default from 150 to 600");
  arguments.optional("--burn-in", options.burn_in, "Epochs at a tenth of the rate");
  arguments.optional("--negatives", options.negatives, "For each pair");
  arguments.optional("--learning-rate", options.learning_rate, "The peak of the schedule");
  arguments.optional("--seed", seed, "For all random draws");
  std::string encoding;
  declare_encoding(arguments, encoding);
  arguments.parse("edges.tsv --dim 5 -o model");

  HierarchyModel::require_output(output);
  options.geometry = static_cast<HierarchyGeometry>(find_name(geometry, hierarchy_geometry_names(), "geometry"));
  options.optimizer = static_cast<HierarchyOptimizer>(find_name(optimizer, hierarchy_optimizer_names(), "optimizer"));
  options.closure = !no_closure && !similarity;
  options.seed = seed;
  options.checkpoint = checkpoint_for(output);
  const HierarchyModel old = base.empty() ? HierarchyModel() : HierarchyModel::load(base);
  if (!base.empty()) options.extend = &old;
  const Hierarchy links = similarity ? read_similarities(file, names) : Hierarchy::read(file, parent_first, encoding);
  print_notes(file, links.notes());
  if (base.empty() && links.looks_upside_down()) {
    fmt::print(stderr, "{}: there are far more roots than leaves, so the links may point down; {} --parent-first\n",
               file, parent_first ? "leave out" : "give");
  }

  warn_of_look_alikes(file, links.names());
  const Interruption interruption;
  ProgressBar bar("epochs");
  options.progress = [&](Index epoch, Index epochs, double loss) {
    interruption.check();
    bar.show(epoch, epochs, fmt::format("loss {:.4g}", loss));
  };
  const HierarchyFit fit = with_place(file, [&] { return fit_hierarchy(links, options); });
  fit.model.save(output);
  io::Checkpoint::discard(options.checkpoint);
  Results results({"nodes", "pairs", "epochs", "loss"});
  results.add({fit.model.hierarchy.size(), fit.pairs, fit.epochs, fit.loss});
  return results;
}

}  // namespace geodesica::cli

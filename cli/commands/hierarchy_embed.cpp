#include "cli/commands.h"
#include "cli/data.h"
#include "cli/progress_bar.h"
#include "geodesica/core/error.h"
#include "geodesica/hierarchy/embed.h"
#include "geodesica/io/array_file.h"

namespace geodesica::cli {

Results run_hierarchy_embed(Arguments& arguments) {
  std::string file;
  std::string output;
  std::string names;
  Index seed = 0;
  DiskOptions options;
  arguments.required("data", file, "An array, a table, a sparse matrix or a .h5ad file");
  arguments.required_output("-o,--output", output, "The model folder to write");
  DataArguments data_arguments(arguments);
  data_arguments.offer_cells(arguments, false);
  arguments.optional("--distances", options.distances, "The file is a square matrix of distances");
  arguments.optional("--standardize", options.standardize, "Measure each column in its standard deviation");
  arguments.optional("--names", names,
                     "A file with a name for each row; by default a table's row name, or its number from 0");
  arguments.optional("--root", options.root, "The name of the row to put at the origin");
  arguments.optional("--neighbors", options.neighbors, "How many of a row's nearest rows are to stay near it");
  arguments.optional("--seed", seed, "For all random draws");
  arguments.parse("cells.h5ad --label-column cell_type -o model");

  HierarchyModel::require_output(output);
  io::Data data = data_arguments.read(file, {}, true);
  if (!names.empty()) data.names = io::read_labels(names, data.rows.rows());
  ProgressBar bar("steps");
  options.seed = seed;
  options.progress = bar.callback();
  const DiskFit fit = with_place(file, [&] { return embed_in_disk(data, options); });
  fit.model.save(output);
  Results results({"nodes", "neighbors_kept", "distance_correlation"});
  results.add({fit.model.hierarchy.size(), fit.neighbors_kept, fit.distance_correlation});
  return results;
}

}  // namespace geodesica::cli

#include "cli/commands.h"
#include "cli/data.h"
#include "cli/progress_bar.h"
#include "geodesica/core/error.h"
#include "geodesica/hierarchy/model.h"

namespace geodesica::cli {

Results run_hierarchy_score(Arguments& arguments) {
  std::string folder;
  std::string file;
  arguments.required("model", folder, "A model folder");
  arguments.optional("--held-out", file,
                     "Pairs to rank, as from 'geodesica hierarchy split'; by default those it was trained on");
  arguments.parse("model --held-out test.tsv");
  const HierarchyModel model = HierarchyModel::load(folder);
  const Hierarchy held_out = file.empty() ? Hierarchy() : Hierarchy::read(file);
  print_notes(file, held_out.notes());
  ProgressBar bar("nodes");
  const HierarchyScore score = with_place(
      file.empty() ? folder : file, [&] { return model.score(file.empty() ? nullptr : &held_out, bar.callback()); });
  Results results({"pairs", "mean_rank", "map"});
  results.add({score.pairs, score.mean_rank, score.mean_average_precision});
  return results;
}

}  // namespace geodesica::cli

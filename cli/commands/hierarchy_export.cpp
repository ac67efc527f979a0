#include "cli/commands.h"
#include "geodesica/hierarchy/model.h"
#include "geodesica/io/array_file.h"
#include "geodesica/io/file.h"

namespace geodesica::cli {

Results run_hierarchy_export(Arguments& arguments) {
  std::string folder;
  std::string output;
  arguments.required("model", folder, "A model folder");
  arguments.required_output("-o,--output", output,
                            "A word2vec text file; or NAME.npy for the points in the geometry's own chart");
  arguments.parse("model -o vectors.txt");
  const HierarchyModel model = HierarchyModel::load(folder);
  io::extension(output) == ".npy" ? io::write_array(output, model.points()) : model.export_text(output);
  return Results();
}

}  // namespace geodesica::cli

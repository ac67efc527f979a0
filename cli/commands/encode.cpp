#include "cli/commands.h"
#include "cli/data.h"
#include "cli/geometry.h"
#include "cli/outputs.h"
#include "cli/progress_bar.h"
#include "geodesica/core/error.h"
#include "geodesica/io/array_file.h"
#include "geodesica/latent/adapt.h"
#include "geodesica/models/depth.h"

namespace geodesica::cli {

Results run_encode(Arguments& arguments) {
  std::string folder;
  std::string file;
  std::string output;
  arguments.required("space", folder, "A space folder");
  arguments.required("data", file, "An array, a table, a sparse matrix, a .h5ad file, or a folder of pictures");
  arguments.required_output("-o,--output", output, "Where to write the codes, (n, d)");
  DataArguments data_arguments(arguments);
  data_arguments.offer_cells(arguments, false);
  arguments.parse("space images.npy -o codes.npy");
  io::require_array_output(output);
  const Space space = Space::load(folder);
  data_arguments.expect(models::reading_for(space));
  io::Data data = data_arguments.read(file, space.parts().schema);
  print_notes(file, with_place(file, [&] { return latent::adapt(data, space); }));
  ProgressBar bar("encoding");
  return write_rows(output, with_place(file, [&] { return space.encode(data, bar.callback()); }), "row");
}

}  // namespace geodesica::cli

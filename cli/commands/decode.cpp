#include "cli/commands.h"
#include "cli/points.h"
#include "geodesica/core/points.h"
#include "geodesica/io/array_file.h"
#include "geodesica/io/schema_files.h"
#include "geodesica/latent/space_access.h"

namespace geodesica::cli {

Results run_decode(Arguments& arguments) {
  std::string folder;
  std::string points;
  std::string output;
  arguments.required("space", folder, "A space folder");
  arguments.required("points", points, "Latent points, (n, d)");
  arguments.required_output("-o,--output", output,
                            "Where to write the decoder's mean, (n, …); a table gets the data's columns");
  arguments.parse("space points.npy -o images.npy");

  io::require_array_output(output);
  const Space space = Space::load(folder);
  const Matrix codes = read_points(points, space.dim(), SpaceAccess::schema_of_codes(space));
  const FloatArray images = space.decode(codes);
  const io::Schema& schema = space.parts().schema;
  if (schema.origin.size() > 0) {
    io::write_rows(output, to_array(space.decode_exactly(codes), images.shape), schema);
  } else {
    io::write_rows(output, images, schema);
  }
  Results results;
  results.check_finite(as_rows(images));
  return results;
}

}  // namespace geodesica::cli

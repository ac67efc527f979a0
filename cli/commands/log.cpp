#include "cli/commands.h"
#include "cli/geometry.h"
#include "cli/outputs.h"
#include "cli/points.h"
#include "cli/solver.h"
#include "geodesica/io/array_file.h"

namespace geodesica::cli {

Results run_log(Arguments& arguments) {
  Geometry geometry(arguments);
  const PairOptions pair_options(arguments);
  Solver solver(arguments, geometry, "velocities");
  std::string output;
  arguments.required_output("-o,--output", output, "Where to write the velocities, (n, d)");
  arguments.parse("space --pairs pairs.npy -o vectors.npy");

  io::require_array_output(output);
  const Manifold& manifold = geometry.manifold();
  const Pairs pairs = pair_options.read(geometry.codes(), manifold.coordinates());
  return write_rows(output, manifold.log(pairs.from, pairs.to, solver.options()), "pair");
}

}  // namespace geodesica::cli

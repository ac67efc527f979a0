#include "cli/commands.h"
#include "cli/geometry.h"
#include "cli/outputs.h"
#include "cli/points.h"
#include "cli/solver.h"
#include "geodesica/io/array_file.h"

namespace geodesica::cli {

Results run_transport(Arguments& arguments) {
  Geometry geometry(arguments);
  const PairOptions pair_options(arguments);
  Solver solver(arguments, geometry, "vectors");
  std::string file;
  std::string output;
  arguments.required("vectors", file, "Vectors at the pairs' first points, (n, d), or one for all");
  arguments.required_output("-o,--output", output, "Where to write them as they arrive at the second points, (n, d)");
  arguments.parse("space vectors.npy --pairs pairs.npy -o moved.npy");

  io::require_array_output(output);
  const Manifold& manifold = geometry.manifold();
  const Pairs pairs = pair_options.read(geometry.codes(), manifold.coordinates());
  const Matrix vectors = read_vectors(file, pairs.from.rows(), manifold.coordinates());
  return write_rows(output, manifold.transport(pairs.from, pairs.to, vectors, solver.options()), "pair");
}

}  // namespace geodesica::cli

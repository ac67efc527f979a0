#include "cli/commands.h"
#include "cli/geometry.h"
#include "cli/outputs.h"
#include "cli/points.h"
#include "cli/solver.h"
#include "geodesica/io/array_file.h"

namespace geodesica::cli {

Results run_exp(Arguments& arguments) {
  Geometry geometry(arguments);
  Solver solver(arguments, geometry, "geodesics");
  std::string points_file;
  std::string vectors_file;
  std::string output;
  arguments.required("points", points_file, "Where the geodesics start, (n, d), or one point for all");
  arguments.required("vectors", vectors_file, "Their velocities, (n, d), or one for all");
  arguments.required_output("-o,--output", output, "Where to write their ends, (n, d)");
  arguments.parse("space points.npy vectors.npy -o ends.npy");

  io::require_array_output(output);
  Matrix points = geometry.points(points_file);
  const Matrix vectors = points.rows() == 1 ? read_points(vectors_file, points.cols())
                                            : read_vectors(vectors_file, points.rows(), points.cols());
  if (points.rows() == 1) points = Matrix(points.replicate(vectors.rows(), 1));
  return write_rows(output, geometry.manifold().exp(points, vectors, solver.options()), "point");
}

}  // namespace geodesica::cli

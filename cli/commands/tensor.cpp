#include "cli/commands.h"
#include "cli/geometry.h"
#include "geodesica/io/array_file.h"

namespace geodesica::cli {

Results run_tensor(Arguments& arguments) {
  Geometry geometry(arguments);
  std::string points;
  std::string output;
  arguments.required("points", points, "Latent points, (n, d)");
  arguments.required_output("-o,--output", output, "Where to write the tensors, (n, d, d)");
  arguments.parse("space points.npy -o tensors.npy");

  io::require_array_output(output);
  const Matrix tensors = geometry.manifold().tensors(geometry.points(points));
  const Index dim = geometry.manifold().coordinates();
  io::write_array(output, to_array(tensors, {tensors.rows(), dim, dim}));
  Results results({"point", "status"});
  for (Index i = 0; i < tensors.rows(); ++i)
    results.add({i, tensors.row(i).allFinite() ? Status::converged : Status::not_finite});
  return results;
}

}  // namespace geodesica::cli

#include "cli/commands.h"
#include "cli/points.h"
#include "geodesica/io/array_file.h"
#include "geodesica/latent/space.h"

namespace geodesica::cli {

Results run_tensor(Arguments& arguments) {
  std::string folder;
  std::string points;
  std::string output;
  arguments.required("space", folder, "A space folder");
  arguments.required("points", points, "Latent points, (n, d)");
  arguments.required("-o,--output", output, "Where to write the tensors, (n, d, d)");
  arguments.parse("space points.npy -o tensors.npy");

  io::require_array_output(output);
  const Space space = Space::load(folder);
  const Matrix tensors = space.metric()->tensors(read_points(points, space.dim()));
  io::write_array(output, to_array(tensors, {tensors.rows(), space.dim(), space.dim()}));
  Results results({"point", "status"});
  for (Index i = 0; i < tensors.rows(); ++i)
    results.add({i, tensors.row(i).allFinite() ? Status::converged : Status::not_finite});
  return results;
}

}  // namespace geodesica::cli

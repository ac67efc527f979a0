#include "cli/commands.h"
#include "cli/geometry.h"
#include "cli/progress_bar.h"
#include "geodesica/io/array_file.h"

namespace geodesica::cli {

Results run_curvature(Arguments& arguments) {
  Geometry geometry(arguments);
  std::string points;
  std::string output;
  ProgressBar bar("points");
  SolverOptions options{.progress = bar.callback()};
  arguments.required("points", points, "Latent points, (n, 2)");
  arguments.output("-o,--output", output, "Where to write the values, (n)");
  arguments.optional("--tolerance", options.tolerance, "The error allowed, as a share of the curvature");
  arguments.parse("space points.npy -o curvatures.npy");

  if (!output.empty()) io::require_array_output(output);
  const auto [values, errors, status] = geometry.manifold().curvature(geometry.points(points), options);
  if (!output.empty()) io::write_array(output, to_array(values, {values.size()}));
  Results results({"point", "curvature", "error", "status"});
  for (Index i = 0; i < values.size(); ++i) results.add({i, values[i], errors[i], status[i]});
  return results;
}

}  // namespace geodesica::cli

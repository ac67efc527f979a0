#include "geodesica/stats/density.h"

#include "cli/commands.h"
#include "cli/geometry.h"
#include "cli/outputs.h"
#include "cli/solver.h"
#include "geodesica/io/array_file.h"

namespace geodesica::cli {

Results run_density(Arguments& arguments) {
  Geometry geometry(arguments);
  Solver solver(arguments, geometry, "queries");
  std::string queries;
  std::string file;
  std::string output;
  double bandwidth = 0;
  DensityOptions options;
  arguments.required("queries", queries, "Where to estimate the density, (m, d)");
  arguments.optional("points", file, "The points whose density it is, (n, d); by default the codes");
  arguments.optional("--bandwidth", bandwidth, "A distance; by default the typical one to the √n-th neighbour");
  arguments.optional("--log", options.log, "Give the logarithms, which stay finite far from the points");
  arguments.output("-o,--output", output, "Where to write the sums of kernels, (m)");
  arguments.parse("space grid.npy -o density.npy");
  require_outputs({output});
  const Matrix points = geometry.points_or_codes(file);
  const Matrix places = geometry.points(queries);
  options.solver = solver.options();
  if (arguments.given("--bandwidth")) options.bandwidth = bandwidth;
  const auto [density, chosen] = estimate_density(geometry.manifold(), places, points, options);
  if (!options.bandwidth && std::isfinite(chosen)) fmt::print(stderr, "bandwidth = {:.6g}\n", chosen);
  if (!output.empty()) io::write_array(output, to_array(density.values, {density.values.size()}));
  Results results({"point", options.log ? "log_density" : "density", "error", "status"});
  for (Index i = 0; i < density.values.size(); ++i)
    results.add({i, density.values[i], density.errors[i], density.status[i]});
  return results;
}

}  // namespace geodesica::cli

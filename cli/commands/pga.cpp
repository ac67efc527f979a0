#include "cli/commands.h"
#include "cli/geometry.h"
#include "cli/outputs.h"
#include "cli/points.h"
#include "cli/solver.h"
#include "geodesica/io/array_file.h"
#include "geodesica/stats/mean.h"

namespace geodesica::cli {

Results run_pga(Arguments& arguments) {
  Geometry geometry(arguments);
  Solver solver(arguments, geometry, "paths");
  std::string file;
  std::string output;
  std::string mean;
  std::string directions;
  std::string weights;
  Index count = 0;
  arguments.optional("points", file, "Points, (n, d); by default the codes");
  arguments.optional("-k,--components", count, "How many; by default all");
  arguments.optional("--weights", weights, "One weight for each point");
  arguments.output("-o,--output", output, "Where to write each point's scores, (n, k)");
  arguments.output("--mean", mean, "Where to write the mean, (d)");
  arguments.output("--directions", directions,
                   "Where to write the unit vectors at the mean, (k, d), for 'geodesica exp'");
  arguments.parse("space -k 2 -o scores.npy");
  require_outputs({output, mean, directions});
  const Matrix points = geometry.points_or_codes(file);
  const PrincipalGeodesics found =
      principal_geodesics(geometry.manifold(), points, arguments.given("-k") ? count : geometry.manifold().dim(),
                          {solver.options(), weights.empty() ? Vector() : read_weights(weights, points.rows())});
  if (!output.empty()) io::write_array(output, found.scores.values);
  if (!mean.empty()) io::write_array(mean, to_array(found.mean.point, {points.cols()}));
  if (!directions.empty()) io::write_array(directions, found.directions);
  const Status status = std::max(found.mean.status, std::ranges::max(found.scores.status));
  Results results({"component", "variance", "share", "status"});
  for (Index k = 0; k < found.variances.size(); ++k)
    results.add({k, found.variances[k], found.variances[k] / found.mean.variance, status});
  return results;
}

}  // namespace geodesica::cli

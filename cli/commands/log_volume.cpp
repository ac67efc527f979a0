#include "cli/commands.h"
#include "cli/geometry.h"
#include "geodesica/io/array_file.h"

namespace geodesica::cli {

Results run_log_volume(Arguments& arguments) {
  Geometry geometry(arguments);
  std::string points;
  std::string output;
  arguments.required("points", points, "Latent points, (n, d)");
  arguments.output("-o,--output", output, "Where to write the values, (n)");
  arguments.parse("space points.npy -o volumes.npy");

  if (!output.empty()) io::require_array_output(output);
  const Vector volumes = geometry.manifold().log_volume(geometry.points(points));
  if (!output.empty()) io::write_array(output, to_array(volumes, {volumes.size()}));
  Results results({"point", "log_volume", "status"});
  for (Index i = 0; i < volumes.size(); ++i)
    results.add({i, volumes[i], std::isfinite(volumes[i]) ? Status::converged : Status::not_finite});
  return results;
}

}  // namespace geodesica::cli

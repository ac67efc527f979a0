#include "cli/commands.h"
#include "cli/geometry.h"

namespace geodesica::cli {

Results run_metric(Arguments& arguments) {
  Geometry geometry(arguments);
  std::string output;
  arguments.required_output("-o,--output", output, "The folder to write; any command takes it as --metric");
  arguments.parse("space --metric recipe.toml --avoid 2 -o fitted");
  AmbientMetric::require_output(output);

  // A metric that the space cannot use is refused now, and not when it is used.
  static_cast<void>(geometry.manifold());
  geometry.metric().save(output);
  return Results();
}

}  // namespace geodesica::cli

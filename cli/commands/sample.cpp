#include "cli/commands.h"
#include "cli/geometry.h"
#include "cli/progress_bar.h"
#include "geodesica/core/error.h"
#include "geodesica/io/array_file.h"
#include "geodesica/stats/sampling.h"

namespace geodesica::cli {

Results run_sample(Arguments& arguments) {
  Geometry geometry(arguments);
  std::string source = "prior";
  std::string output;
  Index count = 0;

  SampleOptions options;
  arguments.choice("--from", source, {"prior", "metric"},
                   "The standard normal, or a density that shuns where the decoder stretches");
  arguments.required("--count", count, "How many points");
  arguments.required_output("-o,--output", output, "Where to write them, (count, d)");
  arguments.optional("--radius", options.radius, "Of the ball to sample in; by default it holds 99% of the codes");
  arguments.optional("--log-scale", options.log_scale,
                     "The log volume at which the density halves; by default the codes' median");
  arguments.parse("space --from metric --stay-near-data --count 1000 -o samples.npy");
  io::require_array_output(output);
  if (source == "prior") {
    if (geometry.is_steered() || arguments.given("--radius") || arguments.given("--log-scale"))
      fmt::print(stderr, "the prior does not depend on a metric, a radius or a scale; '--from metric' uses them\n");
    io::write_array(output, geometry.space().sample_prior(count, geometry.seed()));
    return Results();
  }

  ProgressBar bar("steps");
  options.progress = bar.callback();
  options.seed = geometry.seed();
  const Samples samples = sample_by_metric(geometry.manifold(), geometry.codes(), count, options);
  io::write_array(output, samples.points);
  Results results({"count", "radius", "log_scale", "acceptance", "effective_size", "status"});
  results.add({count, samples.radius, samples.log_scale, samples.acceptance, samples.effective_size, samples.status});
  return results;
}

}  // namespace geodesica::cli

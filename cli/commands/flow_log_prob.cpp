#include "cli/commands.h"
#include "cli/flow_arguments.h"
#include "cli/geometry.h"
#include "cli/outputs.h"
#include "geodesica/io/array_file.h"

namespace geodesica::cli {

Results run_flow_log_prob(Arguments& arguments) {
  FlowArguments flow(arguments);
  std::string file;
  std::string output;
  Index seed = 0;
  arguments.required("points", file, "Rows like the data");
  arguments.output("-o,--output", output, "Where to write the log densities, (n)");
  arguments.optional("--seed", seed, "For the probes of a residual flow");
  arguments.parse("flow points.npy -o log-prob.npy");

  require_outputs({output});
  const Scalars densities = flow.flow().log_prob(flow.points(file), flow.given(), seed);
  if (!output.empty()) io::write_array(output, to_array(densities.values, {densities.values.size()}));
  Results results({"point", "log_prob", "error", "status"});
  for (Index i = 0; i < densities.values.size(); ++i)
    results.add({i, densities.values[i], densities.errors[i], densities.status[i]});
  return results;
}

}  // namespace geodesica::cli

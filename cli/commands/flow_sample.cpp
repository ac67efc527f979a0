#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/flow_arguments.h"
#include "cli/geometry.h"
#include "geodesica/io/array_file.h"

namespace geodesica::cli {

Results run_flow_sample(Arguments& arguments) {
  FlowArguments flow(arguments);
  std::string output;
  Index count = 0;
  Index seed = 0;
  arguments.required("--count", count, "How many points");
  arguments.required_output("-o,--output", output, "Where to write them, (count, …)");
  arguments.optional("--seed", seed, "For all random draws");
  arguments.parse("flow --given observation.npy --count 10000 -o samples.npy");

  io::require_array_output(output);
  const Rows samples = flow.flow().sample(count, flow.given(), seed);
  flow.write(output, samples.values);
  // The samples that failed are listed one by one.
  Results results({"samples", "error", "status"});
  const Index good = std::ranges::count(samples.status, Status::converged);
  if (good == count) results.add({fmt::format("0 to {}", count - 1), samples.errors.maxCoeff(), Status::converged});
  for (Index i = 0; i < count; ++i) {
    if (samples.status[i] != Status::converged) results.add({fmt::to_string(i), samples.errors[i], samples.status[i]});
  }
  return results;
}

}  // namespace geodesica::cli

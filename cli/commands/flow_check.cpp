#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/flow_arguments.h"
#include "cli/geometry.h"
#include "cli/outputs.h"
#include "cli/progress_bar.h"
#include "geodesica/core/error.h"
#include "geodesica/flows/inference.h"
#include "geodesica/io/array_file.h"

namespace geodesica::cli {

Results run_flow_check(Arguments& arguments) {
  FlowArguments flow(arguments);
  std::string file;
  std::string output;
  std::string near;
  Index seed = 0;
  arguments.optional("points", file, "True parameters that training has not seen; by default those that it held out");
  arguments.optional("--near", near, "An observation: check only the simulations that are most like it");
  arguments.output("-o,--output", output, "Where to write the ranks, (n, d)");
  arguments.optional("--seed", seed, "For all random draws");
  arguments.parse("flow theta.npy --given x.npy");

  require_outputs({output});
  if (file.empty() && arguments.given("--given"))
    throw InputError("--given: observations need their true parameters; give those too");
  ProgressBar bar("cases");
  const Matrix truth = file.empty() ? Matrix() : flow.points(file);
  const Calibration calibration = near.empty()
                                      ? calibrate(flow.flow(), truth, flow.given(), seed, bar.callback())
                                      : calibrate_near(flow.flow(), FlowArguments::read_observations(flow.flow(), near),
                                                       truth, flow.given(), seed, bar.callback());
  if (!output.empty()) io::write_array(output, calibration.ranks);
  const Index dim = calibration.ranks.cols();
  const Matrix counts = calibration.histogram();
  const std::array coverage{calibration.coverage(0.5), calibration.coverage(0.8), calibration.coverage(0.95)};
  const RowVector chances = calibration.p_values();
  Results results({"parameter", "coverage_50", "coverage_80", "coverage_95", "p_value", "histogram", "status",
                   "least_coverage_95"});
  const RowVector least = calibration.least_coverage(0.95);
  for (Index j = 0; j <= dim; ++j) {
    results.add({j < dim ? fmt::to_string(j) : "all", coverage[0][j], coverage[1][j], coverage[2][j], chances[j],
                 j < dim ? fmt::format("{}", fmt::join(Vector(counts.col(j)), " ")) : "", calibration.status,
                 least[j]});
  }
  return results;
}

}  // namespace geodesica::cli

#include "cli/commands.h"
#include "cli/flow_arguments.h"
#include "geodesica/flows/inference.h"
#include "geodesica/io/array_file.h"
#include "geodesica/io/schema_files.h"

namespace geodesica::cli {

Results run_flow_abc(Arguments& arguments) {
  std::string file;
  std::string simulations;
  std::string given;
  std::string output;
  Index count = 100;
  arguments.required("data", file, "The simulated parameters");
  arguments.required("simulations", simulations, "An observation for each row");
  arguments.required("--given", given, "The real observation");
  arguments.optional("--count", count, "How many of the nearest to accept");
  arguments.required_output("-o,--output", output, "Where to write their parameters, (count, d)");
  arguments.parse("theta.npy x.npy --given observation.npy -o samples.npy");

  io::require_array_output(output);
  const io::Data parameters = read_simulations(file);
  const io::Data seen = read_simulations(simulations);
  const Matrix observation = FlowArguments::read_flat_rows(given, seen.rows.row_size(), seen.schema);
  const Accepted accepted = rejection_abc(parameters.rows.read_exactly(), seen.rows.read_exactly(),
                                          observation.reshaped().transpose(), count);
  io::write_rows(output, to_array(accepted.points), parameters.schema);
  Results results({"count", "radius", "dropped"});
  results.add({count, accepted.radius, accepted.dropped});
  return results;
}

}  // namespace geodesica::cli

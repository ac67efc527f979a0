#include "cli/commands.h"
#include "cli/flow_arguments.h"
#include "geodesica/io/array_file.h"

namespace geodesica::cli {

Results run_flow_encode(Arguments& arguments) {
  FlowArguments flow(arguments);
  std::string file;
  std::string output;
  arguments.required("points", file, "Rows like the data");
  arguments.required_output("-o,--output", output, "Where to write the codes, (n, d)");
  arguments.parse("flow points.npy -o codes.npy");

  io::require_array_output(output);
  const Matrix codes = flow.flow().encode(flow.points(file), flow.given());
  io::write_array(output, codes);
  Results results;
  results.check_finite(codes);
  return results;
}

}  // namespace geodesica::cli

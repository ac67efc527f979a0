#include "cli/commands.h"
#include "cli/flow_arguments.h"
#include "geodesica/io/array_file.h"

namespace geodesica::cli {

Results run_flow_encode(Arguments& arguments) {
  FlowArguments flow(arguments);
  std::string file;
  std::string output;
  arguments.required("points", file, "Rows like the data");
  arguments.required("-o,--output", output, "Where to write the codes, (n, d)");
  arguments.parse("flow points.npy -o codes.npy");

  io::require_array_output(output);
  io::write_array(output, flow.flow().encode(flow.points(file), flow.given()));
  return Results();
}

}  // namespace geodesica::cli

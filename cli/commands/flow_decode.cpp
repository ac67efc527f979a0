#include "cli/commands.h"
#include "cli/flow_arguments.h"
#include "cli/geometry.h"
#include "cli/outputs.h"
#include "geodesica/io/array_file.h"

namespace geodesica::cli {

Results run_flow_decode(Arguments& arguments) {
  FlowArguments flow(arguments);
  std::string file;
  std::string output;
  arguments.required("codes", file, "Latent points, (n, d)");
  arguments.required_output("-o,--output", output, "Where to write the rows, (n, …)");
  arguments.parse("flow codes.npy -o points.npy");

  io::require_array_output(output);
  const Rows rows = flow.flow().decode(FlowArguments::read_flat_rows(file, flow.flow().dim()), flow.given());
  flow.write(output, rows.values);
  return list_status(rows, "point");
}

}  // namespace geodesica::cli

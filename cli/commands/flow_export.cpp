#include "cli/commands.h"
#include "cli/flow_arguments.h"

namespace geodesica::cli {

Results run_flow_export(Arguments& arguments) {
  FlowArguments flow(arguments);
  std::string output;
  arguments.required_output("-o,--output", output, "The ONNX file to write, which 'geodesica import' takes");
  arguments.parse("flow -o decoder.onnx");

  flow.flow().export_decoder(output, flow.given());
  return Results();
}

}  // namespace geodesica::cli

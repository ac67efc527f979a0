#include "geodesica/explain/disentangle.h"

#include "cli/commands.h"
#include "cli/data.h"
#include "cli/training.h"
#include "geodesica/core/error.h"

namespace geodesica::cli {

Results run_disentangle(Arguments& arguments) {
  std::string file;
  std::string output;
  DisentangleOptions options;
  arguments.required("data", file, "An array, a table, or a folder of pictures, with labels");
  arguments.required_output("-o,--output", output, "The space folder to write");
  DataArguments data_arguments(arguments);
  arguments.optional("--blocks", options.blocks, "Couplings, one after another");
  arguments.optional("--hidden", options.hidden, "The width of the layers within each");
  TrainingArguments training(arguments);
  arguments.parse("data.csv --label-column class -o space");

  Space::require_output(output);
  const io::Data data = data_arguments.read(file);
  options.training = training.start(output);
  const Disentangled fit = with_place(file, [&] { return disentangle(data, options); });
  training.finish(fit.space, output);
  Results results({"latent", "spread"});
  for (Index j = 0; j < fit.spreads.size(); ++j) results.add({j, fit.spreads[j]});
  return results;
}

}  // namespace geodesica::cli

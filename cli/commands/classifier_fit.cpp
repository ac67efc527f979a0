#include "cli/commands.h"
#include "cli/data.h"
#include "cli/training.h"
#include "geodesica/core/error.h"
#include "geodesica/explain/classifier.h"

namespace geodesica::cli {

Results run_classifier_fit(Arguments& arguments) {
  std::string file;
  std::string output;
  ClassifierOptions options;
  arguments.required("data", file, "An array, a table, or a folder of pictures, with labels");
  arguments.required_output("-o,--output", output, "The classifier folder to write");
  DataArguments data_arguments(arguments);
  arguments.optional("--beta", options.beta, "The weight of the class term against the density");
  arguments.optional("--blocks", options.blocks, "Couplings, one after another");
  arguments.optional("--hidden", options.hidden, "The width of the layers within each");
  declare_keep_data(arguments, options.keep_data);
  TrainingArguments training(arguments);
  arguments.parse("images.npy --labels labels.npy -o classifier");

  Classifier::require_output(output);
  const io::Data data = data_arguments.read(file);
  options.training = training.start(output);
  const auto [classifier, report] = with_place(file, [&] { return Classifier::fit(data, options); });
  training.finish(classifier, output);
  Results results({"rows", "classes", "epochs", "steps", "loss", "validation_loss"});
  results.add({data.rows.rows(), std::ssize(classifier.classes()), report.epochs, report.steps, report.loss,
               report.validation_loss});
  return results;
}

}  // namespace geodesica::cli

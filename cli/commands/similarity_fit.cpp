#include "cli/commands.h"
#include "cli/data.h"
#include "cli/training.h"
#include "geodesica/core/error.h"
#include "geodesica/explain/similarity.h"

namespace geodesica::cli {

Results run_similarity_fit(Arguments& arguments) {
  std::string file;
  std::string output;
  std::string triplets;
  std::string geometry = "euclidean";
  std::string architecture = "dense";
  SimilarityOptions options;
  arguments.required("data", file, "An array, a table, or a folder of pictures");
  arguments.required_output("-o,--output", output, "The model folder to write");
  DataArguments data_arguments(arguments);
  arguments.optional("--triplets", triplets,
                     "In place of labels: rows of an anchor, one like it and one less so, from 0");
  arguments.optional("--dim", options.dim, "The dimension of the codes");
  arguments.choice("--geometry", geometry, {"euclidean", "poincare"}, "The space of the codes");
  arguments.choice("--architecture", architecture, {"dense", "conv"}, "The kind of layers");
  arguments.optional("--hidden", options.hidden, "Widths or channels from the data's side on, as in 512,256");
  TrainingArguments training(arguments);
  arguments.parse("images.npy --labels labels.npy -o similarity");

  Similarity::require_output(output);
  options.hyperbolic = geometry == "poincare";
  options.convolutional = architecture == "conv";
  if (!triplets.empty()) {
    const Matrix numbers = to_matrix(read_numbers(triplets));
    options.triplets = with_place(triplets, [&] { return as_triplets(numbers); });
  }
  const io::Data data = data_arguments.read(file);
  options.training = training.start(output);
  const auto [similarity, report] = with_place(file, [&] { return Similarity::fit(data, options); });
  training.finish(similarity, output);
  Results results({"space", "epochs", "steps", "loss", "validation_loss"});
  results.add({similarity.space(), report.epochs, report.steps, report.loss, report.validation_loss});
  return results;
}

}  // namespace geodesica::cli

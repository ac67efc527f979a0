#include "cli/commands.h"
#include "cli/data.h"
#include "cli/geometry.h"
#include "cli/hdf5/h5ad.h"
#include "cli/progress_bar.h"
#include "cli/training.h"
#include "geodesica/core/error.h"
#include "geodesica/models/depth.h"
#include "geodesica/workflows/fitting.h"

namespace geodesica::cli {

Results run_fit(Arguments& arguments) {
  std::string file;
  std::string output;
  std::string model = "vae";
  std::string likelihood = "gaussian";
  std::string recipe;
  FitJob job;
  FitOptions& options = job.options;
  arguments.required("data", file, "An array, a table, a sparse matrix, a .h5ad or .h5 file, or a folder of pictures");
  arguments.required_output("-o,--output", output, "The space folder to write");
  arguments.required("--dim", options.dim, "The latent dimension");
  DataArguments data_arguments(arguments);
  data_arguments.offer_categories(arguments);
  data_arguments.offer_cells(arguments, true);
  arguments.optional("--size-factors", options.size_factors,
                     "Keep each row's total count out of the geometry, as is always done for a .h5ad file");
  std::array<bool, 2> standardize{};
  arguments.optional("--standardize", standardize[1],
                     "Give each column the same share of a path's length, as is done if their scales differ widely");
  arguments.optional("--no-standardize", standardize[0], "Measure lengths in the data's units, however those differ");
  declare_keep_data(arguments, options.keep_data);
  arguments.choice("--model", model, model_names(),
                   "The generator; for cells whose values are no counts, ppca unless it is given");
  arguments.choice("--likelihood", likelihood, {"gaussian", "bernoulli", "poisson", "negative-binomial"},
                   "Of the data, for a vae or ae; for the counts of cells, negative-binomial unless it is given");
  arguments.choice("--latent", job.latent, latent_names(), "The space of a vae's codes");
  arguments.choice("--architecture", job.architecture, {"dense", "conv"}, "The kind of layers");
  arguments.optional("--hidden", options.hidden, "Widths or channels from the data's side on, as in 512,256");
  arguments.choice("--scale", job.scale, {"auto", "columns", "common"},
                   "Whether training gives each column its own unit");
  arguments.optional("--metric", recipe, "A recipe in whose metric a vae or ae measures its reconstruction error");
  arguments.optional("--beta", options.beta,
                     "A vae's weight on its KL term; 4 for the counts of cells, unless it is given");
  arguments.optional("--inducing", options.inducing, "A gplvm's inducing points");
  std::optional<double> tether;
  declare_tether(arguments, tether);
  declare_resolution(arguments, options.resolution);
  TrainingArguments training(arguments);
  arguments.parse("data.csv --label-column species --dim 2 -o space");

  Space::require_output(output);
  if (standardize[0] && standardize[1]) throw InputError("give only one of --standardize and --no-standardize");
  if (standardize[0] || standardize[1]) options.standardize = standardize[1];
  if (arguments.given("--model")) job.model = model;
  if (arguments.given("--likelihood")) job.likelihood = likelihood;
  if (arguments.given("--beta")) job.beta = options.beta;
  job.tether = tether.value_or(default_tether);
  job.has_cells = names_h5ad(file);
  if (!recipe.empty()) options.metric = io::Settings::open(recipe);

  data_arguments.expect(models::values_for(job.named(), job.likelihood.has_value()));
  const io::Data data = data_arguments.read(file);

  options.training = training.start(output);
  ProgressBar encoding("encoding");
  options.encoding = [&](Index done, Index total) {
    training.check();
    encoding.show(done, total);
  };
  const auto [fit, used, status] = with_place(file, [&] { return run_fit_job(data, job); });
  training.finish(fit.space, output);

  print_notes(file, fit.notes);
  if (fit.unconverged > 0)
    fmt::print(stderr, "the search for {} code(s) did not converge; 'geodesica encode' tells which\n", fit.unconverged);
  Results results({"model", "rows", "dim", "epochs", "steps", "loss", "validation_loss", "error", "status"});
  results.add({model_names()[static_cast<size_t>(used.model)], data.rows.rows(), used.dim, fit.training.epochs,
               fit.training.steps, fit.training.loss, fit.training.validation_loss, fit.error, status});
  return results;
}

}  // namespace geodesica::cli

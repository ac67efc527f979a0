#include "geodesica/models/fit.h"

#include "cli/commands.h"
#include "cli/data.h"
#include "cli/interruption.h"
#include "cli/progress_bar.h"
#include "geodesica/core/error.h"
#include "geodesica/core/spelling.h"
#include "geodesica/io/checkpoint.h"

namespace geodesica::cli {

Results run_fit(Arguments& arguments) {
  std::string file;
  std::string output;
  std::string model = "vae";
  std::string likelihood = "gaussian";
  std::string architecture = "dense";
  std::string scaling = "auto";
  std::string latent = "flat";
  std::string recipe;
  Index seed = 0;
  FitOptions options;
  const std::vector<std::string> scalings{"auto", "columns", "common"};
  arguments.required("data", file, "An array, a table, or a folder of pictures");
  arguments.required("-o,--output", output, "The space folder to write");
  arguments.required("--dim", options.dim, "The latent dimension");
  const DataArguments data_arguments(arguments);
  arguments.choice("--model", model, model_names(), "The generator");
  arguments.choice("--likelihood", likelihood, {"gaussian", "bernoulli", "poisson", "negative-binomial"},
                   "Of the data, for a vae or ae");
  arguments.choice("--latent", latent, latent_names(), "The space of a vae's codes");
  arguments.choice("--architecture", architecture, {"dense", "conv"}, "The kind of layers");
  arguments.optional("--hidden", options.hidden, "Widths or channels from the data's side on, as in 512,256");
  arguments.choice("--scale", scaling, scalings, "Whether training gives each column its own unit");
  arguments.optional("--metric", recipe, "A recipe in whose metric a vae or ae measures its reconstruction error");
  arguments.optional("--beta", options.beta, "A vae's weight on its KL term");
  arguments.optional("--inducing", options.inducing, "A gplvm's inducing points");
  arguments.optional("--epochs", options.training.epochs, "Passes over the data; chosen from its size by default");
  arguments.optional("--batch", options.training.batch, "Rows in a step");
  arguments.optional("--learning-rate", options.training.learning_rate, "The peak of the schedule");
  arguments.optional("--validation", options.training.validation, "The share of rows held out for early stopping");
  arguments.optional("--seed", seed, "For all random draws");
  arguments.parse("data.csv --label-column species --dim 2 -o space");

  Space::require_output(output);
  options.model = static_cast<Model>(find_name(model, model_names(), "model"));
  options.likelihood = static_cast<Likelihood>(find_name(likelihood, likelihood_names(), "likelihood"));
  options.scaling = static_cast<Scaling>(find_name(scaling, scalings, "scale"));
  options.latent = static_cast<Latent>(find_name(latent, latent_names(), "latent"));
  options.convolutional = architecture == "conv";
  if (!recipe.empty()) options.recipe = io::Settings::open(recipe);
  options.training.seed = seed;
  options.training.checkpoint = checkpoint_for(output);
  const io::Data data = data_arguments.read(file);

  const Interruption interruption;
  ProgressBar training("training");
  ProgressBar encoding("encoding");
  options.training.progress = [&, first = true](Index step, Index steps, double loss) mutable {
    if (std::exchange(first, false) && step > 1) fmt::print(stderr, "resuming at step {} of {}\n", step, steps);
    interruption.check();
    training.show(step, steps, fmt::format("loss {:.5g}", loss));
  };
  options.encoding = [&](Index done, Index total) {
    interruption.check();
    encoding.show(done, total);
  };
  const Fit fit = with_place(file, [&] { return fit_space(data, options); });
  interruption.check();
  fit.space.save(output);
  io::Checkpoint::discard(options.training.checkpoint);

  if (fit.unconverged > 0)
    fmt::print(stderr, "the search for {} code(s) did not converge; 'geodesica encode' tells which\n", fit.unconverged);
  Results results({"model", "rows", "dim", "epochs", "steps", "loss", "validation_loss", "error", "status"});
  results.add({model, data.rows.rows(), options.dim, fit.training.epochs, fit.training.steps, fit.training.loss,
               fit.training.validation_loss, fit.error,
               fit.unconverged > 0 ? Status::iteration_limit : Status::converged});
  return results;
}

}  // namespace geodesica::cli

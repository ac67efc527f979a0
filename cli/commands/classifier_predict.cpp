#include "cli/commands.h"
#include "cli/data.h"
#include "cli/geometry.h"
#include "cli/outputs.h"
#include "cli/progress_bar.h"
#include "geodesica/core/error.h"
#include "geodesica/explain/classifier.h"
#include "geodesica/io/array_file.h"

namespace geodesica::cli {

Results run_classifier_predict(Arguments& arguments) {
  std::string folder;
  std::string file;
  std::string output;
  std::string heat_maps;
  arguments.required("classifier", folder, "A folder from 'geodesica classifier fit'");
  arguments.required("data", file, "Rows like those that it was trained on");
  DataArguments data_arguments(arguments);
  arguments.output("-o,--output", output, "Where to write the log posteriors, (n, classes)");
  arguments.output("--heat-maps", heat_maps, "Where to write each position's share of them, (n, classes, …)");
  arguments.parse("classifier images.npy --heat-maps heat.npy");

  require_outputs({output, heat_maps});
  const Classifier classifier = Classifier::load(folder);
  const io::Data data = data_arguments.read(file, classifier.schema());
  ProgressBar bar("rows");
  const Prediction found = with_place(file, [&] { return classifier.predict(data.rows, bar.callback()); });
  if (!output.empty()) io::write_array(output, found.log_posteriors);
  if (!heat_maps.empty() && classifier.maps_latents())
    fmt::print(stderr, "{}: the heat maps have an entry for each latent; fit it again for one for each column\n",
               folder);
  if (!heat_maps.empty()) io::write_array(heat_maps, classifier.heat_maps(data.rows, bar.callback()));
  Results results({"row", "class", "probability", "log_likelihood", "outlier_score"});
  results.check_finite(found.log_likelihoods);
  Index right = 0;
  for (Index i = 0, best = 0; i < data.rows.rows(); ++i) {
    const double probability = std::exp(found.log_posteriors.row(i).maxCoeff(&best));
    results.add({i, classifier.classes()[best], probability, found.log_likelihoods[i], found.outlier_scores[i]});
    if (!data.labels.empty() && data.labels[i] == classifier.classes()[best]) ++right;
  }
  if (!data.labels.empty())
    fmt::print(stderr, "accuracy = {:.4f}\n", static_cast<double>(right) / static_cast<double>(data.rows.rows()));
  return results;
}

}  // namespace geodesica::cli

#include "cli/commands.h"
#include "cli/concept_arguments.h"
#include "cli/outputs.h"
#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/io/array_file.h"

namespace geodesica::cli {

Results run_concept_list(Arguments& arguments) {
  Geometry geometry(arguments);
  const ConceptArguments examples(arguments);
  std::string file;
  std::string output;
  double threshold = 0.5;
  arguments.optional("points", file, "Latent points whose active concepts are listed; without any, the concepts are");
  arguments.optional("--threshold", threshold, "The probability from which a concept is active");
  arguments.output("-o,--output", output, "Where to write all probabilities, (n, concepts)");
  arguments.parse("space points.npy");

  if (!(threshold >= 0 && threshold <= 1)) throw InputError("--threshold is {}; choose from 0 to 1", threshold);
  require_outputs({output});
  const Concepts concepts = examples.fit(geometry);
  const Matrix activity = concept_activity(
      geometry.manifold(), concepts, geometry.points_or_codes(file.empty() && output.empty() ? examples.file() : file));
  if (!output.empty()) io::write_array(output, activity);
  if (file.empty()) {
    Results results({"concept", "length", "accuracy"});
    for (Index k = 0; k < activity.cols(); ++k)
      results.add({concepts.names[k], concepts.directions.row(k).norm(), concepts.accuracies[k]});
    return results;
  }
  Results results({"point", "concept", "probability"});
  for (Index i = 0; i < activity.rows(); ++i) {
    std::vector<Index> active = index_range(0, activity.cols());
    std::erase_if(active, [&](Index k) { return activity(i, k) < threshold; });
    std::ranges::stable_sort(active, std::greater(), [&](Index k) { return activity(i, k); });
    for (const Index k : active) results.add({i, concepts.names[k], activity(i, k)});
  }
  return results;
}

}  // namespace geodesica::cli

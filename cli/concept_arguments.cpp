#include "cli/concept_arguments.h"

#include "cli/data.h"
#include "geodesica/core/error.h"
#include "geodesica/io/array_file.h"

namespace geodesica::cli {

ConceptArguments::ConceptArguments(Arguments& arguments) {
  arguments.optional("--examples", examples_, "Latent points that show the concepts; by default the codes");
  arguments.optional("--labels", labels_, "Each example's concepts, as in \"round;red\"; by default the codes' labels");
}

Concepts ConceptArguments::fit(Geometry& geometry) const {
  const Matrix examples = geometry.points_or_codes(examples_);
  if (labels_.empty() && (!examples_.empty() || geometry.space().parts().labels.empty())) {
    throw InputError("the examples have no labels; give --labels");
  }
  return fit_concepts(geometry.manifold(), examples,
                      labels_.empty() ? geometry.space().parts().labels : read_label_file(labels_, examples.rows()));
}

}  // namespace geodesica::cli

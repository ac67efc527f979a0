#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/flow_arguments.h"

namespace geodesica::cli {

Results run_flow_probabilities(Arguments& arguments) {
  FlowArguments flow(arguments);
  Index seed = 0;
  arguments.optional("--seed", seed, "For the draws of earlier discrete columns");
  arguments.parse("flow --given observation.npy");

  const std::vector<io::Column>& columns = flow.flow().schema().columns;
  const std::vector<Flow::Masses> all = flow.flow().probabilities(flow.given(), seed);
  Results results({"observation", "column", "value", "probability"});
  for (Index i = 0; i < all[0].probabilities.rows(); ++i) {
    for (const auto& [place, values, probabilities] : all) {
      const io::Column column = columns.empty() ? io::Column() : columns[place];
      for (Index k = 0; k < values.size(); ++k) {
        results.add({i, column.name.empty() ? fmt::to_string(place) : column.name,
                     column.categories.empty() ? fmt::to_string(values[k])
                                               : column.categories.at(static_cast<size_t>(values[k])),
                     probabilities(i, k)});
      }
    }
  }
  for (const Flow::Masses& masses : all) results.check_finite(masses.probabilities);
  return results;
}

}  // namespace geodesica::cli

#include "geodesica/counterfactual/fairness.h"

#include "cli/commands.h"
#include "cli/decision_arguments.h"
#include "cli/solver.h"
#include "geodesica/core/error.h"

namespace geodesica::cli {

Results run_fairness(Arguments& arguments) {
  Geometry geometry(arguments, "A space folder");
  DecisionArguments given(arguments);
  Solver solver(arguments, geometry, "rows");
  FairnessOptions options;
  arguments.optional("--protected", options.protected_columns,
                     "Columns in which a difference costs nothing, as in sex,age");
  arguments.optional("-k,--neighbors", options.neighbors, "How many of each row's nearest others count as near");
  arguments.optional("--top", options.top, "The most pairs to list");
  arguments.parse("space applicants.csv --classifier model.onnx --target 1 --protected sex");

  options.protected_columns = split_lists(options.protected_columns);
  options.solver = solver.options();
  const Space& space = geometry.space();
  const Matrix rows = given.read(space);
  if (given.table && !given.table->faults.empty())
    throw InputError("{}: {}", given.file(), given.table->faults[0].text);
  const Decision decision = given.decision(space);
  Results results(
      {"first", "second", "distance", "first_probability", "second_probability", "swapped_probability", "status"});
  for (const UnequalPair& pair : unequal_pairs(space, geometry.metric(), rows, decision, options)) {
    results.add({pair.first, pair.second, pair.distance, pair.first_probability, pair.second_probability,
                 pair.swapped_probability, pair.status});
  }
  print_notes("", decision.notes);
  return results;
}

}  // namespace geodesica::cli

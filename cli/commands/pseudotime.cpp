#include "geodesica/trajectory/pseudotime.h"

#include "cli/code_choice.h"
#include "cli/commands.h"
#include "cli/geometry.h"
#include "cli/outputs.h"
#include "cli/solver.h"
#include "geodesica/io/array_file.h"

namespace geodesica::cli {

Results run_pseudotime(Arguments& arguments) {
  Geometry geometry(arguments, "A space folder, or a table of points");
  const CodeChoice roots(arguments, "--root", "The codes to start at; of those that lie together, their middle counts");
  Solver solver(arguments, geometry, "paths");
  std::string output;
  bool shortest = false;
  arguments.optional("--shortest", shortest,
                     "The length of the shortest path, in place of the distance along the data");
  arguments.output("-o,--output", output, "Where to write the distances from the root, (codes,)");
  arguments.parse("space --root 0 -o times.npy");
  require_outputs({output});

  const Space& space = geometry.space();
  const std::vector<Index> rows = roots.read(space);
  const Scalars times = pseudotime(geometry.manifold(), space.codes(), rows, solver.options(), shortest);
  const Index count = times.values.size();
  if (!output.empty()) io::write_array<double>(output, {count}, std::span(times.values.data(), count));
  Results results({"code", "name", "pseudotime", "error", "status"});
  const std::vector<std::string>& names = space.parts().names;
  for (Index i = 0; i < count; ++i)
    results.add({i, names.empty() ? "" : names[i], times.values[i], times.errors[i], times.status[i]});
  return results;
}

}  // namespace geodesica::cli

#include <set>

#include "cli/commands.h"
#include "geodesica/kernels/processor.h"
#include "geodesica/latent/space.h"

namespace geodesica::cli {

Results run_info(Arguments& arguments) {
  std::string folder;
  arguments.required("space", folder, "A space folder");
  arguments.parse("space");

  const Space space = Space::load(folder);
  const SpaceParts& parts = space.parts();
  Results results({"property", "value"});
  results.add({"latent_dim", space.dim()});
  results.add({"output_shape", to_string(space.output_shape())});
  results.add({"has_std", space.has_std() ? "yes" : "no"});
  results.add({"likelihood", likelihood_names()[static_cast<size_t>(parts.likelihood)]});
  results.add({"decoders", std::ssize(parts.decoders)});
  results.add({"codes", parts.codes.rows()});
  results.add({"classes", std::ssize(std::set(parts.labels.begin(), parts.labels.end()))});
  results.add({"data_rows", parts.data.rows()});
  results.add({"instruction_set", std::string(kernels::instruction_set())});
  results.add({"tether", parts.codes.rows() > 1 ? space.tether() : 0.0});
  results.add({"resolution", parts.resolution.value_or(0)});
  results.add({"has_draft", parts.draft.empty() ? "no" : "yes"});
  results.add({"kind", data_kind_names()[static_cast<size_t>(parts.kind.value_or(DataKind::table))]});
  return results;
}

}  // namespace geodesica::cli

#include "geodesica/latent/assembly.h"

#include "geodesica/core/points.h"
#include "geodesica/latent/adapt.h"
#include "geodesica/latent/graph_decoder.h"
#include "geodesica/latent/space_access.h"

namespace geodesica::latent {

Space imported_space(SpaceParts parts, const std::vector<io::Path>& files, ImportOptions options, bool logits,
                     std::string_view codes_name) {
  if (logits && parts.likelihood == Likelihood::gaussian)
    throw InputError("logits need a distribution; give a likelihood");
  if (logits) options.logits_of = parts.likelihood;
  options.dim = parts.codes.cols();
  for (const io::Path& file : files) {
    parts.decoders.push_back(import_decoder(file, options));
    const Index dim = with_place(file.string(), [&] { return GraphDecoder(std::vector{parts.decoders.back()}).dim(); });
    if (parts.codes.size() > 0) require_points(parts.codes, dim, codes_name);
  }
  return Space(std::move(parts));
}

Space with_data(const Space& space, io::Data& data, const std::string& name) {
  data.notes = with_place(name, [&] { return adapt(data, space); });
  SpaceParts parts = space.parts();
  std::tie(parts.data, parts.schema, parts.labels) = std::tie(data.rows, data.schema, data.labels);
  if (data.rows.rows() > 0) parts.kind.reset();
  return SpaceAccess::with_parts(space, std::move(parts));
}

}  // namespace geodesica::latent

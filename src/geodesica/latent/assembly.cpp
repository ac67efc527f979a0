#include "geodesica/latent/assembly.h"

#include "geodesica/core/points.h"
#include "geodesica/latent/adapt.h"

namespace geodesica::latent {

Assembly::Assembly(SpaceParts given, ImportOptions chosen, bool logits)
    : parts(std::move(given)), options(std::move(chosen)) {
  if (logits && parts.likelihood == Likelihood::gaussian)
    throw InputError("logits need a distribution; give a likelihood");
  if (logits) options.logits_of = parts.likelihood;
  options.dim = parts.codes.cols();
}

std::vector<std::string> Assembly::add_decoder(const io::Path& file, std::string_view codes_name) {
  parts.decoders.push_back(import_decoder(file, options));
  const Space bare = with_place(file.string(), [&] { return Space({.decoders = {parts.decoders.back()}}); });
  if (parts.codes.size() > 0) require_points(parts.codes, bare.dim(), codes_name);
  return bare.notes();
}

std::vector<std::string> Assembly::add_data(io::Data data, const std::string& name) {
  std::vector<std::string> notes;
  if (data.rows.rows() > 0) {
    const Space without_data(parts);
    notes = with_place(name, [&] { return adapt(data, without_data); });
  }
  std::tie(parts.data, parts.schema, parts.labels) = std::tie(data.rows, data.schema, data.labels);
  return notes;
}

}  // namespace geodesica::latent

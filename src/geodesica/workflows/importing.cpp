#include "geodesica/workflows/importing.h"

#include "geodesica/core/points.h"
#include "geodesica/geodesic/metric_manifold.h"
#include "geodesica/latent/adapt.h"
#include "geodesica/latent/graph_decoder.h"
#include "geodesica/latent/space_access.h"

namespace geodesica {

Space decoder_space(SpaceImport job) {
  SpaceParts& parts = job.parts;
  if (job.logits && parts.likelihood == Likelihood::gaussian)
    throw InputError("logits need a distribution; give a likelihood");
  if (job.logits) job.reading.logits_of = parts.likelihood;
  job.reading.dim = parts.codes.cols();
  for (const io::Path& file : job.decoders) {
    parts.decoders.push_back(import_decoder(file, job.reading));
    const Index dim =
        with_place(file.string(), [&] { return latent::GraphDecoder(std::vector{parts.decoders.back()}).dim(); });
    if (parts.codes.size() > 0) require_points(parts.codes, dim, job.codes_name);
  }
  return Space(std::move(parts));
}

Imported import_space(const SpaceImport& job, io::Data data) {
  const SpaceParts& parts = job.parts;
  if (job.decoders.empty()) {
    if (parts.codes.size() > 0 || parts.likelihood != Likelihood::gaussian || parts.resolution) {
      throw InputError("{}, {} and {} describe a decoder; give one", option("codes"), option("likelihood"),
                       option("resolution"));
    }
    const Space points = Space::of_points(data.rows.read_exactly(), data.labels);
    return {points.with_schema(data.schema).with_tether(parts.tether.value_or(default_tether))};
  }
  Imported imported = complete_space(decoder_space(job), std::move(data), job.completion);
  for (Diagnostic& note : imported.notes) {
    if (note.place.empty()) note.place = job.decoders[0].string();
  }
  return imported;
}

Imported complete_space(const Space& bare, io::Data data, const CompletionOptions& options) {
  Diagnostics notes = with_place(options.data_name, [&] { return latent::adapt(data, bare); });
  for (Diagnostic& note : notes) note = within(options.data_name, note);
  SpaceParts parts = bare.parts();
  std::tie(parts.data, parts.schema, parts.labels) = std::tie(data.rows, data.schema, data.labels);
  if (data.rows.rows() > 0) parts.kind.reset();
  Space space = SpaceAccess::complete(SpaceAccess::with_parts(bare, std::move(parts)), options.fit_std, options.seed,
                                      options.progress, options.keep_data);
  std::ranges::copy(space.notes(), std::back_inserter(notes));
  return {std::move(space), std::move(notes)};
}

}  // namespace geodesica

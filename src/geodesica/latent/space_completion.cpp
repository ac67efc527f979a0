// What a new space gets beyond the parts that it was given.

#include "geodesica/core/error.h"
#include "geodesica/latent/data_summary.h"
#include "geodesica/latent/draft.h"
#include "geodesica/latent/running.h"
#include "geodesica/latent/space_access.h"
#include "geodesica/latent/spread.h"

namespace geodesica {

Space SpaceAccess::complete(const Space& space, bool fits_std, std::uint64_t seed, const Progress& progress,
                            bool keeps_data) {
  const Space::Running& own = *space.running_;
  SpaceParts parts = space.parts();
  const bool has_data = parts.data.rows() > 0;
  with_place("the data", [&] { parts.data.require_finite(); });
  if (has_data && parts.codes.rows() == 0) parts.codes = space.encode(parts.data, progress).values;

  const bool is_gaussian = parts.likelihood == Likelihood::gaussian;
  if (is_gaussian && parts.decoders.size() == 1 && !space.has_std() && parts.latent == Latent::flat && !parts.process) {
    const net::Graph mean = (own.pooling ? own.graph->shrunk(*own.pooling) : own.graph)->smooth_mean();
    parts.draft =
        latent::fit_draft(mean, parts.codes.rows() > 1 ? parts.codes : space.sample_prior(16), seed, progress);
  }
  std::shared_ptr<const latent::CallbackDecoder> callback = own.callback;
  std::optional<net::Graph> std;
  if (has_data && fits_std && is_gaussian) std = latent::add_stds(parts, parts.data, seed);
  if (has_data && fits_std && is_gaussian && callback && !callback->has_std()) {
    if (!std) std = latent::fit_std(*own.measured, parts.codes, parts.data, own.pooling, seed);
    callback = callback->with_std(*std, own.pooling);
  }
  if (std && !parts.draft.empty()) parts.draft = latent::with_std(parts.draft, *std);
  if (has_data) parts.summary = latent::summary_of(with_parts(space, parts), parts.data);
  if (!keeps_data) parts.data = {};
  if (std) return of(std::move(parts), callback);
  const auto draft = parts.draft.empty() ? nullptr : std::make_shared<latent::GraphDecoder>(std::vector{parts.draft});
  return assemble(std::move(parts), own.graph, callback, draft);
}

Space Space::complete(SpaceParts parts, bool fits_std, std::uint64_t seed, const Progress& progress, bool keeps_data) {
  return SpaceAccess::complete(Space(std::move(parts)), fits_std, seed, progress, keeps_data);
}

}  // namespace geodesica

// What a space gives a recipe to be fitted to.

#include <algorithm>
#include <map>
#include <set>

#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/latent/adapt.h"
#include "geodesica/latent/running.h"
#include "geodesica/latent/space_access.h"

namespace geodesica {
namespace {

/// Of the codes of a space with large pictures, and of one with a costly decoder: about as many passes as one path.
constexpr Index pooled_rows = 4096;
constexpr Index costly_rows = 256;
constexpr Index rows_of_a_label = 16;

/// Evenly spread, with some of each label unless there are very many labels.
std::vector<Index> some_rows_of(const SpaceParts& parts, Index most) {
  std::vector<Index> rows = thin_out(index_range(0, std::max(parts.codes.rows(), parts.data.rows())), most);
  std::set<Index> chosen(rows.begin(), rows.end());
  std::map<std::string, std::vector<Index>> classes;
  for (Index i = 0; const std::string& label : parts.labels) classes[label].push_back(i++);
  for (const auto& [label, members] : classes) {
    const auto is_chosen = [&](Index row) { return chosen.contains(row); };
    const Index wanted = std::min(rows_of_a_label, 4 * most / std::ssize(classes));
    if (std::ranges::count_if(members, is_chosen) < wanted)
      std::ranges::copy(thin_out(members, wanted), std::inserter(chosen, chosen.end()));
  }
  return {chosen.begin(), chosen.end()};
}

/// Whether it has numbers or a network that are meant for the decoder's own outputs.
bool speaks_of_whole_outputs(const io::Settings& recipe) {
  const auto speaks = [](const io::Settings& table) {
    return std::ranges::any_of(std::array{"matrix", "centers", "lower", "bandwidth", "network"},
                               [&](const char* key) { return table.has(key); });
  };
  return std::ranges::any_of(recipe.tables("projection"), speaks) || std::ranges::any_of(recipe.tables("term"), speaks);
}

/// Pictures of any size are averaged down to the measured one, and flat rows are taken for whole outputs.
void shrink(io::Data& data, const latent::Pooling& own) {
  const Shape shape = data.rows.row_shape();
  const bool is_flat = shape.size() == 1 && data.rows.row_size() == element_count(own.from());
  const auto pooling = is_flat ? own : latent::Pooling::of(shape, own.side());
  if (pooling) data.rows = (*pooling)(data.rows, index_range(0, data.rows.rows()));
}

}  // namespace

Space SpaceAccess::measured(const Space& space) {
  const Space::Running& own = *space.running_;
  if (!own.pooling && !own.draft) return space;
  return own.small.get([&] {
    const SpaceParts& all = space.parts();
    const std::vector<Index> rows = some_rows_of(all, own.is_costly ? costly_rows : pooled_rows);
    SpaceParts parts{.likelihood = all.likelihood, .latent = all.latent, .resolution = 0, .kind = all.kind};
    if (all.codes.rows() > 0) parts.codes = all.codes(rows, Eigen::all);
    if (all.data.rows() > 0) parts.data = own.pooling ? (*own.pooling)(all.data, rows) : all.data.select(rows);
    for (size_t i = 0; i < rows.size() && !all.labels.empty(); ++i) parts.labels.push_back(all.labels[rows[i]]);
    const auto running = std::make_shared<Space::Running>();
    std::tie(running->whole, running->measured, running->is_costly) =
        std::tie(own.measured, own.measured, own.is_costly);
    auto small = std::make_unique<Space>(space);
    small->parts_ = std::make_shared<SpaceParts>(std::move(parts));
    small->running_ = running;
    return small;
  });
}

Matrix SpaceAccess::decode_codes(const Space& space, const std::vector<Index>& rows) {
  const Space::Running& own = *space.running_;
  if (!own.is_costly || own.draft) return space.decode_exactly(space.codes()(rows, Eigen::all));
  const auto decode = [&] { return std::make_unique<FloatMatrix>(own.whole->means(space.codes())); };
  return own.decoded_codes.get(decode)(rows, Eigen::all).cast<double>();
}

AmbientMetric Space::fit_metric(const io::Settings& recipe, std::uint64_t seed) const {
  const bool is_whole = running_->pooling && speaks_of_whole_outputs(recipe);
  const Space seen = is_whole ? *this : SpaceAccess::measured(*this);
  const SpaceParts& parts = seen.parts();
  const auto decode_codes = [&](const std::vector<Index>& rows) { return SpaceAccess::decode_codes(seen, rows); };
  Examples examples{seen.output_shape(), dim(),        parts.data,   parts.labels,
                    parts.codes.rows(),  decode_codes, parts.schema, parts.units};
  examples.adapt = [&](io::Data& data) {
    if (running_->pooling && !is_whole) shrink(data, *running_->pooling);
    return latent::adapt(data, seen);
  };
  examples.are_pictures = parts.kind == DataKind::picture;
  if (has_std()) {
    examples.noise = [&] {
      return SpaceAccess::decoder(seen).deviations(codes().rows() > 0 ? spread_rows(codes(), 3) : sample_prior(3));
    };
  }
  // A table's points have more digits than a decoder gives.
  if (running_->graph && running_->graph->is_identity() && examples.data.rows() == 0 && codes().rows() > 0) {
    examples.data = io::Dataset::of_doubles(to_array(codes()));
    examples.codes = 0;
  }
  return AmbientMetric::fit(recipe, examples, seed);
}

}  // namespace geodesica

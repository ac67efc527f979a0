#include "geodesica/latent/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "geodesica/core/indices.h"
#include "geodesica/core/nearest_list.h"
#include "geodesica/core/points.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/latent/pooling.h"
#include "geodesica/latent/space_access.h"

namespace geodesica::latent {
namespace {

constexpr Index voting_rows = 5;
/// The values that are held at once, of the frames and of the data; and those of the data that are read in all.
constexpr Index held_values = Index{1} << 22;
constexpr Index compared_values = Index{1} << 25;

std::set<std::string> wished_labels(const AmbientMetric& metric) {
  std::set<std::string> labels;
  for (const io::Settings& term : metric.fitted().tables("term")) {
    if (term.has("label")) std::ranges::copy(term.texts("label"), std::inserter(labels, labels.end()));
  }
  return labels;
}

}  // namespace

std::string Outcome::text() const {
  std::string text;
  for (const auto& [label, share] : shares)
    text += fmt::format("class {}: {:.0f}% of the frames; ", label, 100 * share);
  return text + fmt::format("distance from the data: {:.3g}", distance);
}

std::vector<Outcome> compare_frames(const Space& whole, const AmbientMetric& metric, std::span<const Matrix> kinds) {
  const Space space = SpaceAccess::measured(whole);
  const double unit = SpaceAccess::pooling(whole) ? SpaceAccess::pooling(whole)->unit() : 1;
  const SpaceParts& parts = space.parts();
  const Index size = element_count(space.output_shape());
  const std::vector<Index> rows = thin_out(index_range(0, std::max(parts.data.rows(), parts.codes.rows())),
                                           std::clamp<Index>(compared_values / size, 16, 16384));
  if (rows.empty() || kinds.empty() || kinds[0].rows() == 0) return {};
  const auto in_units = [&](const Matrix& values) -> Matrix {
    const Matrix finite = unit * values.array().isFinite().select(values, 0);
    return parts.units.size() > 0 ? finite * parts.units.cwiseInverse().asDiagonal() : finite;
  };
  const Index count = std::max<Index>(held_values / size / std::ssize(kinds), 4);
  Matrix points(0, space.dim());
  for (const Matrix& kind : kinds) points = stack_rows(points, spread_rows(kind, count));
  const Matrix frames = in_units(space.decode_exactly(points));

  std::vector lists(frames.rows(), NearestList(std::min(voting_rows, std::ssize(rows))));
  const Index block = std::max<Index>(held_values / size, 1);
  for (Index first = 0; first < std::ssize(rows); first += block) {
    const std::vector some(rows.begin() + first, rows.begin() + std::min(first + block, std::ssize(rows)));
    const Matrix known =
        in_units(parts.data.rows() > 0 ? parts.data.read_exactly(some) : SpaceAccess::decode_codes(space, some));
    const fitting::Neighbors near = fitting::nearest(frames, known, voting_rows);
    for (Index k = 0; k < near.indices.size(); ++k)
      lists[k / near.indices.cols()].offer(near.distances.data()[k], some[near.indices.data()[k]]);
  }

  std::vector<Outcome> outcomes;
  for (size_t kind = 0, each = lists.size() / kinds.size(); kind < kinds.size(); ++kind) {
    Outcome& outcome = outcomes.emplace_back(0);
    std::vector<std::string> votes;
    for (NearestList& list : std::span(lists).subspan(kind * each, each)) {
      const auto entries = list.sorted();
      outcome.distance += entries[0].distance / static_cast<double>(each);
      for (size_t k = 0; k < entries.size() && !parts.labels.empty(); ++k)
        votes.push_back(parts.labels[entries[k].index]);
    }
    for (const std::string& label : votes.empty() ? std::set<std::string>() : wished_labels(metric))
      outcome.shares.emplace_back(
          label, static_cast<double>(std::ranges::count(votes, label)) / static_cast<double>(votes.size()));
  }
  return outcomes;
}

}  // namespace geodesica::latent

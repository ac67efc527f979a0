// Parts of a distance matrix: their folders, and putting them together.

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/io/numbers.h"
#include "geodesica/io/settings.h"
#include "geodesica/stats/distances.h"

namespace geodesica {
namespace {

constexpr int format = 1;
constexpr const char* manifest = "distances.toml";

/// The numbers as they lie in memory, since they may be NaN.
template <class Values>
io::Settings::File raw(const Values& values) {
  return {".bin", std::string(io::as_bytes(values))};
}

io::Settings open_shard(const io::Path& folder) {
  return io::Settings::open_folder(folder, manifest, format, "distances --shard");
}

void require_all_shards(const std::vector<bool>& seen) {
  if (const auto missing = std::ranges::find(seen, false); missing != seen.end())
    throw InputError("shard {}/{} is missing; compute it and give it too", missing - seen.begin(), seen.size());
}

void note_shard(std::vector<bool>& seen, Index shard) {
  if (seen.at(shard)) throw InputError("shard {} is given twice; give each once", shard);
  seen[shard] = true;
}

[[noreturn]] void refuse_other_job(Index input) {
  throw InputError(
      "input {} belongs to another job than the first; compute all shards with the same space, points and options",
      input + 1);
}

}  // namespace

void Distances::require_output(const io::Path& folder) { io::Settings::require_output(folder, manifest); }

void Distances::save(const io::Path& folder) const {
  // A shard holds few of the matrix's entries.
  std::vector<Index> places;
  std::vector<double> known;
  std::vector<Status> states;
  for (Index i = 0; i < values.size(); ++i) {
    if (std::isnan(values.data()[i]) && status[i] == Status::converged) continue;
    places.push_back(i);
    known.push_back(values.data()[i]);
    states.push_back(status[i]);
  }
  const auto number = [](Index value) { return static_cast<double>(value); };
  io::Settings{{"format", format},
               {"job", job},
               {"fingerprint", fingerprint},
               {"shard", number(shard)},
               {"shards", number(shards)},
               {"rows", number(values.rows())},
               {"columns", number(values.cols())},
               {"places", raw(places)},
               {"values", raw(known)},
               {"status", raw(states)},
               {"errors", raw(errors)},
               {"sampled_errors", raw(sampled_errors)}}
      .save(folder, manifest);
}

Distances Distances::load(const io::Path& folder) {
  const io::Settings stored = open_shard(folder);
  const auto numbers = [&](const char* key, io::NumberType::Kind kind = io::NumberType::Kind::real) {
    return io::decode_numbers<double>(stored.bytes(key), {kind, 8});
  };
  const std::vector<double> places = numbers("places", io::NumberType::Kind::unsigned_integer);
  const std::vector<double> known = numbers("values");
  std::vector<double> errors = numbers("errors");
  std::vector<double> sampled = numbers("sampled_errors");
  const std::string states = stored.bytes("status");
  const Index rows = stored.integer("rows", 1, max_elements);
  const Index columns = stored.integer("columns", 1, max_elements / rows);
  if (std::ssize(errors) != rows || known.size() != places.size() || states.size() != places.size() ||
      std::ranges::any_of(places, [&](double place) { return place >= static_cast<double>(rows * columns); })) {
    throw InputError("{}: the shard is damaged; copy or compute it again", folder.string());
  }
  const Index shards = stored.integer("shards", 1, 100'000);
  Distances part{Matrix::Constant(rows, columns, std::nan("")),
                 Eigen::Map<Vector>(errors.data(), rows),
                 std::vector(rows * columns, Status::converged),
                 Eigen::Map<Vector>(sampled.data(), std::ssize(sampled)),
                 stored.text("job"),
                 stored.number("fingerprint"),
                 stored.integer("shard", 0, shards - 1),
                 shards};
  // Only rough distances have no errors. Earlier releases stored them as converged.
  const bool is_rough = part.errors.hasNaN();
  for (size_t k = 0; k < places.size(); ++k) {
    const auto place = static_cast<Index>(places[k]);
    part.values.data()[place] = known[k];
    const auto status = static_cast<Status>(states[k]);
    part.status[place] = is_rough && std::isfinite(known[k]) ? Status::rough
                         : status == Status::not_found       ? status
                                                             : std::min(status, Status::not_finite);
  }
  return part;
}

Distances merge_shards(Index count, const std::function<Distances(Index)>& fetch) {
  if (count < 1) throw InputError("there is no shard; give all shards of one job");
  Distances whole = fetch(0);
  std::vector<bool> seen(whole.shards, false);
  seen.at(whole.shard) = true;
  for (Index k = 1; k < count; ++k) {
    const Distances part = fetch(k);
    if (part.job != whole.job || part.shards != whole.shards || part.values.size() != whole.values.size() ||
        part.errors.size() != whole.errors.size() || std::abs(part.fingerprint - whole.fingerprint) > 1e-3) {
      refuse_other_job(k);
    }
    note_shard(seen, part.shard);
    whole.values = part.values.array().isNaN().select(whole.values, part.values);
    whole.errors = whole.errors.cwiseMax(part.errors);
    whole.sampled_errors = stack_rows(whole.sampled_errors, part.sampled_errors);
    std::ranges::transform(whole.status, part.status, whole.status.begin(),
                           [](Status a, Status b) { return std::max(a, b); });
  }
  require_all_shards(seen);
  whole.shard = 0;
  whole.shards = 1;
  return whole;
}

Distances merge_shards(const std::vector<io::Path>& folders) {
  // The manifests come first, so that no matrix is allocated that the files do not fill.
  std::vector<bool> seen;
  Index claimed = 0;
  Index stored = 0;
  for (Index k = 0; k < std::ssize(folders); ++k) {
    const io::Settings shard = open_shard(folders[k]);
    const Index shards = shard.integer("shards", 1, 100'000);
    if (k == 0) seen.resize(shards);
    if (shards != std::ssize(seen)) refuse_other_job(k);
    note_shard(seen, shard.integer("shard", 0, shards - 1));
    claimed = std::max(claimed, shard.integer("rows", 1, max_elements) * shard.integer("columns", 1, max_elements));
    stored += std::ssize(shard.bytes("status"));
  }
  require_all_shards(seen);
  if (claimed > stored) {
    throw InputError("{}: the shards hold {} of {} distances; give those of one job, or compute them again",
                     folders[0].string(), stored, claimed);
  }
  return merge_shards(std::ssize(folders), [&](Index i) { return Distances::load(folders[i]); });
}

}  // namespace geodesica

// Parts of a distance matrix: their folders, and putting them together.

#include <algorithm>

#include "geodesica/core/error.h"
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
  const io::Settings stored = io::Settings::open_folder(folder, manifest, format, "distances --shard");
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
  for (size_t k = 0; k < places.size(); ++k) {
    const auto place = static_cast<Index>(places[k]);
    part.values.data()[place] = known[k];
    part.status[place] = std::min(static_cast<Status>(states[k]), Status::not_finite);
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
      throw InputError(
          "input {} belongs to another job than the first; compute all shards with the same space, points and options",
          k + 1);
    }
    if (seen.at(part.shard)) throw InputError("shard {} is given twice; give each once", part.shard);
    seen[part.shard] = true;
    whole.values = part.values.array().isNaN().select(whole.values, part.values);
    whole.errors = whole.errors.cwiseMax(part.errors);
    whole.sampled_errors = stack_rows(whole.sampled_errors, part.sampled_errors);
    std::ranges::transform(whole.status, part.status, whole.status.begin(),
                           [](Status a, Status b) { return std::max(a, b); });
  }
  if (const auto missing = std::ranges::find(seen, false); missing != seen.end()) {
    throw InputError("shard {}/{} is missing; compute it and give it too", missing - seen.begin(), whole.shards);
  }
  whole.shard = 0;
  whole.shards = 1;
  return whole;
}

}  // namespace geodesica

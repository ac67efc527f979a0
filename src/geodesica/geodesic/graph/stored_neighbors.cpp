#include "geodesica/geodesic/graph/stored_neighbors.h"

#include <algorithm>
#include <system_error>

#include "geodesica/core/error.h"
#include "geodesica/geodesic/graph/code_graph.h"
#include "geodesica/io/checkpoint.h"

namespace geodesica {
namespace {

/// The neighbours of fewer codes are found in a tenth of a second.
constexpr Index fewest_stored = 4096;

/// Changes with any code, and with what any of them decodes to.
std::string identity_of(const Metric& metric, const Matrix& codes, const Matrix& flat, Index count) {
  std::vector<Link> chain;
  for (Index i = 1; i < codes.rows(); ++i) chain.push_back({i - 1, i});
  const Vector energies = metric.link_energies(codes, chain);
  return fmt::format("{} nearest codes {} {} {}", count, io::digest(io::as_bytes(codes)),
                     io::digest(io::as_bytes(flat)), io::digest(io::as_bytes(energies)));
}

/// False if the files stand in the way.
template <class Use>
bool try_files(const Use& use) {
  try {
    return use();
  } catch (const InputError&) {
    return false;
  } catch (const std::system_error&) {
    return false;
  }
}

}  // namespace

NeighborLists stored_neighbors(const Metric& metric, ConstMatrixView codes, ConstMatrixView flat, Index count,
                               const io::Path& folder) {
  if (folder.empty() || codes.rows() < fewest_stored) return code_neighbors(metric, codes, flat, count);
  const std::string identity = identity_of(metric, codes, flat, count);
  std::vector<NearestList::Entry> entries(codes.rows() * count);
  const auto store = [&] {
    io::Checkpoint checkpoint(folder, identity);
    checkpoint.track(entries);
    return checkpoint;
  };
  const auto is_code = [&](const NearestList::Entry& entry) { return entry.index >= 0 && entry.index < codes.rows(); };
  if (!try_files([&] { return store().restore(); }) || !std::ranges::all_of(entries, is_code)) {
    for (auto next = entries.begin(); const auto& list : code_neighbors(metric, codes, flat, count))
      next = std::copy_n(list.begin(), count, next);
    try_files([&] { return store().save(), true; });
  }
  NeighborLists lists;
  for (auto first = entries.begin(); first != entries.end(); first += count) lists.emplace_back(first, first + count);
  return lists;
}

}  // namespace geodesica

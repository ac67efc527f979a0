#include "geodesica/geodesic/stand_in.h"

#include "geodesica/geodesic/batch.h"

namespace geodesica {
namespace {

/// The path under a stand-in is solved to this share of the tolerance, so that it has the segments that the true one
/// needs. But a stand-in misses the true length by more than the least tolerance below.
constexpr double stand_in_share = 0.6;
constexpr double finest_stand_in = 0.03;

}  // namespace

std::vector<std::vector<Matrix>> drafted_starts(const SolverCall& call, ConstMatrixView from, ConstMatrixView to) {
  if (call.context.stand_in() == nullptr) return {};
  SolverOptions options = call.options;
  options.tolerance = std::max(stand_in_share * options.tolerance, finest_stand_in);
  if (options.progress) options.progress = [&](Index /*done*/, Index total) { call.options.progress(0, total); };
  std::vector<std::vector<Matrix>> starts;
  for (const Geodesic& path : shortest_paths({*call.context.stand_in(), options, call.pairs}, from, to)) {
    starts.emplace_back();
    if (std::isfinite(path.length())) starts.back().push_back(relaxed_nodes(path));
  }
  return starts;
}

}  // namespace geodesica

#include "geodesica/trajectory/gaps.h"

#include <fmt/format.h>

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/manifold/curve.h"

namespace geodesica {
namespace {

// Every plain path is checked, so these keep the check to a few hundredths of a batch's time.
constexpr Index sampled_codes = 2048;
constexpr Index sampled_steps = 8;
constexpr Index checked_paths = 32;

/// The spacing at a code is the distance to its neighbour of this rank.
constexpr Index spacing_rank = 15;
/// Beyond twice the spacing, a ball that would hold that many codes in the data holds none, and has as wide a margin.
constexpr double empty_gap = 2;

}  // namespace

Vector gaps_of(ConstMatrixView codes, std::span<const Path> paths) {
  Vector gaps = Vector::Zero(std::ssize(paths));
  std::vector<Index> measured = index_range(0, gaps.size());
  std::erase_if(measured, [&](Index i) { return !std::isfinite(paths[i].length); });
  if (codes.rows() <= 2 * spacing_rank || measured.empty()) return gaps;
  constexpr Index inner = sampled_steps - 1;
  Matrix points(std::ssize(measured) * inner, codes.cols());
  for (Index k = 0; const Index i : measured)
    points.middleRows(inner * k++, inner) =
        equal_steps(paths[i].points, paths[i].steps, sampled_steps).middleRows(1, inner);

  const Watchdog::Scope unwatched;
  const Matrix some = spread_rows(codes, sampled_codes);
  const fitting::Neighbors near = fitting::nearest(points, some, 1);
  const Matrix around = fitting::nearest(some(near.indices.col(0), Eigen::all), some, spacing_rank + 1).distances;
  for (Index k = 0; k < points.rows(); ++k) {
    double& gap = gaps[measured[k / inner]];
    if (around(k, spacing_rank) > 0) gap = std::max(gap, near.distances(k, 0) / around(k, spacing_rank));
  }
  return gaps;
}

std::string gap_note(ConstMatrixView codes, std::span<const Path> paths) {
  std::vector<Path> checked;
  for (const Index i : thin_out(index_range(0, std::ssize(paths)), checked_paths)) checked.push_back(paths[i]);
  const Index count = (gaps_of(codes, checked).array() > empty_gap).count();
  if (count == 0) return {};
  return fmt::format("{} of {} {}path(s) cross a region without codes", count, checked.size(),
                     checked.size() < paths.size() ? "sampled " : "");
}

}  // namespace geodesica

#include "geodesica/geodesic/bulk/near_distances.h"

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/geodesic/batch.h"
#include "geodesica/geodesic/refine/estimate.h"

namespace geodesica {
namespace {

/// Of a pair's distance from the origin. Float32 then leaves a quarter of their line about three digits.
constexpr double least_extent = 1e-3;
/// The pairs whose straight lines go to the metric together.
constexpr Index block_lines = 8192;

NearDistance distance_of(const Geodesic& found) {
  const Path path = found.path();
  return {found.length(), path.length, path.error, path.status};
}

/// The distance lies between the chord and the straight line's length. This gives the middle, if that is within the
/// tolerance of both. `chords` are those of the line, of its halves and of its quarters.
NearDistance bracketed(const SolverCall& call, const Matrix& ends, const Eigen::Ref<const Eigen::ArrayXd>& chords) {
  // Nearer points are left to the solver, which checks the rounding of their chord.
  const RowVector scale = call.context.scale();
  const double size = std::max(ends.row(0).cwiseQuotient(scale).norm(), 1.0);
  if (differences(ends).cwiseQuotient(scale).norm() < least_extent * size) return {};
  const auto [steps, quadrature] = straight_length(chords.segment(1, 2), chords.tail(4));
  const double value = (chords[0] + steps.sum() + quadrature) / 2;
  const double error = std::abs(value - chords[0]);
  if (!(chords[0] > 0 && error <= call.options.tolerance * value)) return {};
  const double share = call.context.bare_steps(fill_up(ends, 3), steps).sum() / steps.sum();
  return {value, share * value, share * error, Status::converged};
}

/// Settles the pairs that need no relaxation, at three rows of the decoder each.
void try_straight_lines(const SolverCall& call, ConstMatrixView points, std::span<const Link> links,
                        std::span<NearDistance> results) {
  std::vector<Index> used;
  for (const Link& link : links) used.insert(used.end(), {link.from, link.to});
  std::ranges::sort(used);
  used.erase(std::ranges::unique(used).begin(), used.end());
  Matrix nodes(used.size() + 3 * links.size(), points.cols());
  nodes.topRows(std::ssize(used)) = points(used, Eigen::all);
  std::vector<Link> chords;
  for (Index m = std::ssize(used); const Link& link : links) {
    const Index a = std::ranges::lower_bound(used, link.from) - used.begin();
    const Index b = std::ranges::lower_bound(used, link.to) - used.begin();
    for (Index k = 0; k < 3; ++k)
      nodes.row(m + k) = nodes.row(a) + static_cast<double>(k + 1) / 4 * (nodes.row(b) - nodes.row(a));
    chords.insert(chords.end(), {{a, b}, {a, m + 1}, {m + 1, b}, {a, m}, {m, m + 1}, {m + 1, m + 2}, {m + 2, b}});
    m += 3;
  }
  const Eigen::ArrayXd lengths = call.context.metric().link_energies(nodes, chords).cwiseSqrt();
  parallel_for(std::ssize(links), [&](Index i) {
    results[i] = bracketed(call, points({links[i].from, links[i].to}, Eigen::all), lengths.segment(7 * i, 7));
  });
}

}  // namespace

std::vector<NearDistance> near_distances(const SolverCall& call, ConstMatrixView points, std::span<const Link> links) {
  std::vector<NearDistance> results(links.size());
  std::vector<Index> open = index_range(0, std::ssize(links));
  const auto drop_solved = [&] { std::erase_if(open, [&](Index i) { return results[i].solved(); }); };
  // A grid knows of the walls between near points, which so few nodes could miss.
  if (!call.context.has_grid()) {
    for (size_t first = 0; first < links.size() && call.context.metric().chords_are_bounds(); first += block_lines) {
      const size_t count = std::min<size_t>(block_lines, links.size() - first);
      in_time([&] { try_straight_lines(call, points, links.subspan(first, count), {&results[first], count}); });
    }
    drop_solved();
  }
  if (Watchdog::expired()) return results;
  std::vector<Index> starts;
  std::vector<Index> ends;
  for (const Index i : open) {
    starts.push_back(links[i].from);
    ends.push_back(links[i].to);
  }
  for (Index k = 0; const Geodesic& path : shortest_paths(call, points(starts, Eigen::all), points(ends, Eigen::all)))
    results[open[k++]] = distance_of(path);
  return results;
}

}  // namespace geodesica

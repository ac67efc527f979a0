#include "geodesica/geodesic/bulk/near_distances.h"

#include <algorithm>
#include <numbers>

#include "geodesica/geodesic/batch.h"
#include "geodesica/geodesic/refine/estimate.h"

namespace geodesica {
namespace {

/// Of a pair's distance from the origin. Float32 then leaves a quarter of their line about three digits.
constexpr double least_extent = 1e-3;
/// Geodesics from one point meet again only behind a bend. On a sphere that takes half a turn, an arc of π / 2 times
/// its chord.
constexpr double gentle_excess = std::numbers::pi / 2;

/// The distance lies between the chord and the straight line's length. Their harmonic mean is off either by the same
/// share, and is given if that is within the tolerance. `chords` are those of the line, of its halves and of its
/// quarters.
NearDistance bracketed(const SolverCall& call, const MetricGrid* grid, const Matrix& ends,
                       const Eigen::Ref<const Eigen::ArrayXd>& chords) {
  NearDistance open{.line = std::fmax(chords.tail(4).sum(), std::fmax(chords[0], 0))};
  // Nearer points are left to the solver, which checks the rounding of their chord.
  const RowVector scale = call.context.scale();
  const double size = std::max(ends.row(0).cwiseQuotient(scale).norm(), 1.0);
  if (differences(ends).cwiseQuotient(scale).norm() < least_extent * size) return open;
  auto [steps, quadrature] = straight_length(chords.segment(1, 2), chords.tail(4));
  // A grid knows of the walls between near points, which so few nodes could miss.
  if (grid != nullptr) quadrature += hidden_on_grid(*grid, fill_up(ends, 5), chords.tail(4)).sum();
  const double longest = steps.sum() + quadrature;
  const double value = 2 * chords[0] * longest / (chords[0] + longest);
  const double error = std::abs(longest - value);
  open.is_gentle = longest < gentle_excess * chords[0];
  if (!(chords[0] > 0 && error <= call.options.tolerance * longest)) return open;
  const double share = call.context.bare_steps(fill_up(ends, 3), steps).sum() / steps.sum();
  return {value, share * value, share * error, Status::converged, open.line};
}

}  // namespace

std::vector<NearDistance> line_distances(const SolverCall& call, ConstMatrixView points, std::span<const Link> links) {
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
  const GridMap* const map = call.context.has_grid() ? call.context.grid(GridUse::coarse) : nullptr;
  std::vector<NearDistance> results(links.size());
  parallel_for(std::ssize(links), [&](Index i) {
    results[i] = bracketed(call, map != nullptr ? &map->grid : nullptr,
                           points({links[i].from, links[i].to}, Eigen::all), lengths.segment(7 * i, 7));
  });
  return results;
}

std::vector<NearDistance> path_distances(const SolverCall& call, ConstMatrixView points, std::span<const Link> links) {
  std::vector<Index> starts;
  std::vector<Index> ends;
  for (const Link& link : links) {
    starts.push_back(link.from);
    ends.push_back(link.to);
  }
  std::vector<NearDistance> results;
  for (const Geodesic& found : shortest_paths(call, points(starts, Eigen::all), points(ends, Eigen::all))) {
    const Path path = found.path();
    results.push_back({found.length(), path.length, path.error, path.status});
  }
  return results;
}

}  // namespace geodesica

#include "geodesica/geodesic/bulk/near_distances.h"

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/geodesic/local/descent.h"
#include "geodesica/geodesic/search/batch.h"

namespace geodesica {
namespace {

/// A path this many times as long as its chord may have a shorter one elsewhere.
constexpr double max_detour = 1.5;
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
NearDistance bracketed(const Job& job, const Matrix& ends, const Eigen::Ref<const Eigen::ArrayXd>& chords) {
  // Nearer points are left to the solver, which checks the rounding of their chord.
  const RowVector scale = job.context.scale();
  const double size = std::max(ends.row(0).cwiseQuotient(scale).norm(), 1.0);
  if (differences(ends).cwiseQuotient(scale).norm() < least_extent * size) return {};
  const auto [steps, quadrature] = straight_length(chords.segment(1, 2), chords.tail(4));
  const double value = (chords[0] + steps.sum() + quadrature) / 2;
  const double error = std::abs(value - chords[0]);
  if (!(chords[0] > 0 && error <= job.options.tolerance * value)) return {};
  const double share = job.context.bare_steps(fill_up(ends, 3), steps).sum() / steps.sum();
  return {value, share * value, share * error, Status::converged};
}

/// Settles the pairs that need no relaxation, at three rows of the decoder each.
void try_straight_lines(const Job& job, ConstMatrixView points, std::span<const Link> links,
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
  const Eigen::ArrayXd lengths = job.context.metric().link_energies(nodes, chords).cwiseSqrt();
  parallel_for(std::ssize(links), [&](Index i) {
    results[i] = bracketed(job, points({links[i].from, links[i].to}, Eigen::all), lengths.segment(7 * i, 7));
  });
}

/// The geodesic beside the straight line, from two segments on. Unsolved if the pair needs the whole search.
Task<NearDistance> short_path(Probe& probe, const Job& job, Matrix ends) {
  Polyline line{.nodes = ends, .rounding = 0};
  co_await probe.measure(line);
  const double chord = std::sqrt(line.energies[0]);
  if (!(chord > 0 && 4 * *line.rounding < too_noisy)) co_return {};
  SolverContext::Aids aids = co_await job.context.aids(probe, ends);
  Descent descent({.nodes = fill_up(ends, 3), .memo = std::move(line.memo)}, chord, std::move(aids),
                  Descent::Origin::near);
  const Geodesic path = co_await descent.finish(probe, job.options.tolerance, row_budget(job.options.tolerance));
  const bool settled = path.status == Status::converged && path.length() < max_detour * chord;
  co_return settled ? distance_of(path) : NearDistance();
}

}  // namespace

std::vector<NearDistance> near_distances(const Job& job, ConstMatrixView points, std::span<const Link> links) {
  std::vector<NearDistance> results(links.size());
  std::vector<Index> open = index_range(0, std::ssize(links));
  const auto drop_solved = [&] { std::erase_if(open, [&](Index i) { return results[i].solved(); }); };
  // A grid knows of the walls between near points, which so few nodes could miss.
  if (!job.context.has_grid()) {
    for (size_t first = 0; first < links.size() && job.context.metric().chords_are_bounds(); first += block_lines) {
      const size_t count = std::min<size_t>(block_lines, links.size() - first);
      in_time([&] { try_straight_lines(job, points, links.subspan(first, count), {&results[first], count}); });
    }
    drop_solved();
    std::vector<NearDistance> relaxed(open.size());
    Lockstep(job.context.metric()).solve(relaxed, [&](Probe& probe, Index k) {
      return short_path(probe, job, points({links[open[k]].from, links[open[k]].to}, Eigen::all));
    });
    for (size_t k = 0; k < open.size(); ++k) results[open[k]] = relaxed[k];
    drop_solved();
  }
  if (Watchdog::expired()) return results;
  std::vector<Index> starts;
  std::vector<Index> ends;
  for (const Index i : open) {
    starts.push_back(links[i].from);
    ends.push_back(links[i].to);
  }
  for (Index k = 0; const Geodesic& path : shortest_paths(job, points(starts, Eigen::all), points(ends, Eigen::all)))
    results[open[k++]] = distance_of(path);
  return results;
}

}  // namespace geodesica

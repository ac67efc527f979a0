#include "geodesica/geodesic/bulk/neighbors.h"

#include <unordered_map>

#include "geodesica/core/points.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/geodesic/local/descent.h"
#include "geodesica/geodesic/search/batch.h"

namespace geodesica {
namespace {

/// Points whose links go to the metric together.
constexpr Index block_points = 8192;

/// A path this many times as long as its chord may have a shorter one elsewhere.
constexpr double max_detour = 1.5;

struct Candidate {
  double distance;  ///< Under the tethered metric: the chord, until it is solved.
  Index point;
  double bare = std::nan("");
  double error = std::nan("");
  Status status = Status::time_limit;

  [[nodiscard]] bool solved() const { return status != Status::time_limit; }
  [[nodiscard]] std::pair<double, Index> rank() const { return {std::isnan(distance) ? HUGE_VAL : distance, point}; }
};
using Lists = std::vector<std::vector<Candidate>>;

/// The points in coordinates in which the mean metric is Euclidean.
Matrix flattened(const SolverContext& context, ConstMatrixView points) {
  const Index count = 4 * MeanMetric::tensor_count(context.dim());
  const Matrix tensors = count > 0 ? context.metric().tensors(spread_rows(points, count)) : Matrix();
  const RowVector units = context.region() != nullptr ? context.scale() : RowVector();
  return MeanMetric::of(context.dim(), tensors, units).form.whiten(points.rowwise() - points.row(0));
}

/// Measures the chords to what `propose(point)` names, and keeps the `kept` shortest in each list.
void add_candidates(const Metric& metric, ConstMatrixView points, Lists& lists, Index kept,
                    const std::function<std::vector<Index>(Index)>& propose) {
  for (Index first = 0; first < points.rows(); first += block_points) {
    std::vector<Link> links;
    for (Index i = first; i < std::min(first + block_points, points.rows()); ++i) {
      Watchdog::check();
      std::vector<Index> others = propose(i);
      std::ranges::sort(others);
      others.erase(std::ranges::unique(others).begin(), others.end());
      for (const Index j : others) {
        if (j != i && std::ranges::count(lists[i], j, &Candidate::point) == 0) links.push_back({i, j});
      }
    }
    const Vector energies = metric.link_energies(points, links);
    for (Index k = 0; const Link& link : links) lists[link.from].push_back({std::sqrt(energies[k++]), link.to});
    for (Index i = first; i < std::min(first + block_points, points.rows()); ++i) {
      std::ranges::sort(lists[i], {}, &Candidate::rank);
      lists[i] = {lists[i].begin(), lists[i].begin() + std::min(kept, std::ssize(lists[i]))};
    }
  }
}

void rank_by_chords(const SolverContext& context, ConstMatrixView points, Index count, Lists& lists) {
  const Metric& metric = context.metric();
  const Index kept = 3 * count + 10;
  const Matrix flat = flattened(context, points);
  const IndexMatrix near = fitting::nearest(flat, flat, kept + 1).indices;
  add_candidates(metric, points, lists, kept,
                 [&](Index i) { return std::vector<Index>(near.row(i).begin(), near.row(i).end()); });
  std::vector<std::vector<Index>> around(points.rows());
  for (Index i = 0; i < points.rows(); ++i) {
    for (const Candidate& other : std::span(lists[i]).first(std::min<size_t>(12, lists[i].size()))) {
      around[i].push_back(other.point);
      if (around[other.point].size() < 24) around[other.point].push_back(i);
    }
  }
  add_candidates(metric, points, lists, kept, [&](Index i) {
    std::vector<Index> others = around[i];
    for (const Index j : around[i]) {
      for (const Candidate& other : std::span(lists[j]).first(std::min<size_t>(8, lists[j].size())))
        others.push_back(other.point);
    }
    return others;
  });
}

Candidate outcome(const Geodesic& found) {
  const Path path = found.path();
  return {found.length(), 0, path.length, path.error, path.status};
}

/// The geodesic beside the straight line, from two segments on. Unsolved if the pair needs the whole search.
Task<Candidate> short_path(Probe& probe, const Job& job, Matrix ends) {
  Polyline line{.nodes = ends, .rounding = 0};
  co_await probe.measure(line);
  const double chord = std::sqrt(line.energies[0]);
  if (!(chord > 0 && 4 * *line.rounding < too_noisy)) co_return {chord};
  SolverContext::Aids aids = co_await job.context.aids(probe, ends);
  Descent descent({.nodes = fill_up(ends, 3), .memo = std::move(line.memo)}, chord, std::move(aids),
                  Descent::Origin::rough);
  const Geodesic path = co_await descent.finish(probe, job.options.tolerance, row_budget(job.options.tolerance));
  co_return path.status == Status::converged&& path.length() < max_detour* chord ? outcome(path) : Candidate{chord};
}

/// Distances of pairs that are near each other.
std::vector<Candidate> solve(const Job& job, ConstMatrixView points, std::span<const Link> links) {
  std::vector<Candidate> results(links.size());
  // A grid knows of the walls between near points, which so few nodes could miss.
  if (!job.context.has_grid()) {
    Lockstep(job.context.metric(), job.options.progress).solve(results, [&](Probe& probe, Index i) {
      return short_path(probe, job, points({links[i].from, links[i].to}, Eigen::all));
    });
  }
  std::vector<Index> hard;
  std::vector<Index> starts;
  std::vector<Index> ends;
  for (Index i = 0; i < std::ssize(links) && !Watchdog::expired(); ++i) {
    if (results[i].solved()) continue;
    hard.push_back(i);
    starts.push_back(links[i].from);
    ends.push_back(links[i].to);
  }
  for (Index k = 0; const Geodesic& path : shortest_paths(job, points(starts, Eigen::all), points(ends, Eigen::all)))
    results[hard[k++]] = outcome(path);
  return results;
}

/// Solves the first `count` of each list, until no candidate that is left could be nearer.
void solve_nearest(const Job& job, ConstMatrixView points, Index count, Lists& lists) {
  std::unordered_map<Index, Candidate> known;
  const auto key = [&](Index i, Index j) { return std::min(i, j) * points.rows() + std::max(i, j); };
  for (bool open = true; open && !Watchdog::expired();) {
    std::vector<Link> links;
    for (Index i = 0; i < points.rows(); ++i) {
      for (const Candidate& other : std::span(lists[i]).first(count)) {
        if (known.try_emplace(key(i, other.point)).second)
          links.push_back({std::min(i, other.point), std::max(i, other.point)});
      }
    }
    for (size_t first = 0; first < links.size() && !Watchdog::expired(); first += 8 * block_points) {
      const auto some = std::span(links).subspan(first, std::min<size_t>(8 * block_points, links.size() - first));
      for (Index k = 0; const Candidate& result : solve(job, points, some)) {
        known[key(some[k].from, some[k].to)] = result;
        ++k;
      }
    }
    open = false;
    for (Index i = 0; i < points.rows(); ++i) {
      for (Candidate& other : lists[i]) {
        const auto found = other.solved() ? known.end() : known.find(key(i, other.point));
        if (found == known.end() || !found->second.solved()) continue;
        const Index point = other.point;
        other = found->second;
        other.point = point;
      }
      std::ranges::sort(lists[i], {}, &Candidate::rank);
      open = open || !std::ranges::all_of(std::span(lists[i]).first(count), &Candidate::solved);
    }
  }
}

}  // namespace

NeighborGraph find_neighbors(const Job& job, ConstMatrixView points, Index count) {
  Lists lists(points.rows());
  if (in_time([&] { rank_by_chords(job.context, points, count, lists); })) solve_nearest(job, points, count, lists);
  NeighborGraph graph{IndexMatrix(points.rows(), count), Matrix(points.rows(), count), Matrix(points.rows(), count)};
  for (Index i = 0; i < points.rows(); ++i) {
    // A point that the time limit left without candidates names the points after it, with no distance.
    for (Index k = std::ssize(lists[i]); k < count; ++k) lists[i].push_back({0, (i + 1 + k) % points.rows()});
    const std::span nearest = std::span(lists[i]).first(count);
    const bool whole = std::ranges::all_of(nearest, &Candidate::solved);
    if (whole)
      std::ranges::stable_sort(nearest, {}, [](const Candidate& c) { return std::isnan(c.bare) ? HUGE_VAL : c.bare; });
    for (Index k = 0; const Candidate& other : nearest) {
      std::tie(graph.indices(i, k), graph.distances(i, k), graph.errors(i, k)) =
          std::tuple(other.point, other.bare, other.error);
      graph.status.push_back(whole ? other.status : Status::time_limit);
      ++k;
    }
  }
  return graph;
}

}  // namespace geodesica

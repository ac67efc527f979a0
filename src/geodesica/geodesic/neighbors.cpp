#include "geodesica/geodesic/neighbors.h"

#include <unordered_map>

#include "geodesica/core/algebra.h"
#include "geodesica/core/points.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/geodesic/batch.h"
#include "geodesica/geodesic/short_path.h"

namespace geodesica {
namespace {

/// Points whose links go to the metric together.
constexpr Index block_points = 8192;

struct Candidate {
  double distance;  ///< The chord, until it is solved.
  Index point;
  double error = 0;
  Status status = Status::converged;
  bool solved = false;

  [[nodiscard]] std::pair<double, Index> rank() const { return {std::isnan(distance) ? HUGE_VAL : distance, point}; }
};
using Lists = std::vector<std::vector<Candidate>>;

/// The points in coordinates in which the mean metric is Euclidean.
Matrix flattened(const Metric& metric, ConstMatrixView points) {
  const Index dim = metric.dim();
  if (dim > MeanMetric::max_dim) return points;
  const Matrix tensors = metric.tensors(spread_rows(points, 32));
  Matrix sum = 1e-12 * Matrix::Identity(dim, dim);
  for (Index i = 0; i < tensors.rows(); ++i) {
    if (const double size = tensor_at(tensors, i).trace(); size > 0 && tensors.row(i).allFinite())
      sum += tensor_at(tensors, i) / size;
  }
  return product(points, cholesky(sum, 1e-6));
}

/// Measures the chords to what `propose(point)` names, and keeps the `kept` shortest in each list.
void add_candidates(const Metric& metric, ConstMatrixView points, Lists& lists, Index kept,
                    const std::function<std::vector<Index>(Index)>& propose) {
  for (Index first = 0; first < points.rows(); first += block_points) {
    std::vector<Link> links;
    for (Index i = first; i < std::min(first + block_points, points.rows()); ++i) {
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

Lists rank_by_chords(const Metric& metric, ConstMatrixView points, Index count) {
  const Index kept = 3 * count + 10;
  const Matrix flat = flattened(metric, points);
  const IndexMatrix near = fitting::nearest(flat, flat, kept + 1).indices;
  Lists lists(points.rows());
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
  return lists;
}

/// Distances of pairs that are near each other.
std::vector<Candidate> solve(const Job& job, ConstMatrixView points, std::span<const Link> links) {
  // A grid knows of the walls between near points, which so few nodes could miss.
  const std::vector<Estimate> quick =
      job.atlas.has_grid() ? std::vector(links.size(), Estimate{0, HUGE_VAL}) : short_distances(job, points, links);
  std::vector<Candidate> results;
  std::vector<Index> hard;
  for (const Estimate& estimate : quick) {
    if (!(estimate.error <= job.options.tolerance * estimate.length)) hard.push_back(std::ssize(results));
    results.push_back({estimate.length, 0, estimate.error, Status::converged, true});
  }

  Matrix from(hard.size(), points.cols());
  Matrix to = from;
  for (Index k = 0; const Index i : hard) {
    from.row(k) = points.row(links[i].from);
    to.row(k++) = points.row(links[i].to);
  }
  for (Index k = 0; const Path& path : connect_all(job, from, to))
    results[hard[k++]] = {path.length, 0, path.error, path.status, true};
  return results;
}

}  // namespace

NeighborGraph find_neighbors(const Job& job, ConstMatrixView points, Index count) {
  Lists lists = rank_by_chords(job.atlas.metric(), points, count);
  std::unordered_map<Index, Candidate> known;
  const auto key = [&](Index i, Index j) { return std::min(i, j) * points.rows() + std::max(i, j); };
  for (bool open = true; open;) {
    std::vector<Link> links;
    for (Index i = 0; i < points.rows(); ++i) {
      for (const Candidate& other : std::span(lists[i]).first(count)) {
        if (known.try_emplace(key(i, other.point)).second)
          links.push_back({std::min(i, other.point), std::max(i, other.point)});
      }
    }
    for (size_t first = 0; first < links.size(); first += 8 * block_points) {
      const auto some = std::span(links).subspan(first, std::min<size_t>(8 * block_points, links.size() - first));
      for (Index k = 0; const Candidate& result : solve(job, points, some)) {
        known[key(some[k].from, some[k].to)] = result;
        ++k;
      }
    }
    open = false;
    for (Index i = 0; i < points.rows(); ++i) {
      for (Candidate& other : lists[i]) {
        const auto found = other.solved ? known.end() : known.find(key(i, other.point));
        if (found != known.end())
          other = {found->second.distance, other.point, found->second.error, found->second.status, true};
      }
      std::ranges::sort(lists[i], {}, &Candidate::rank);
      open = open || !std::ranges::all_of(std::span(lists[i]).first(count), &Candidate::solved);
    }
  }
  NeighborGraph graph{IndexMatrix(points.rows(), count), Matrix(points.rows(), count), Matrix(points.rows(), count)};
  for (Index i = 0; i < points.rows(); ++i) {
    for (Index k = 0; const Candidate& other : std::span(lists[i]).first(count)) {
      std::tie(graph.indices(i, k), graph.distances(i, k), graph.errors(i, k)) =
          std::tuple(other.point, other.distance, other.error);
      graph.status.push_back(other.status);
      ++k;
    }
  }
  return graph;
}

}  // namespace geodesica

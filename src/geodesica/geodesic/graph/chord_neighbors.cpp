#include "geodesica/geodesic/graph/chord_neighbors.h"

#include <numeric>
#include <ranges>
#include <utility>

#include "geodesica/core/indices.h"
#include "geodesica/core/parallel.h"
#include "geodesica/fitting/neighbors.h"

namespace geodesica {
namespace {

/// Points whose links go to the metric together.
constexpr Index block_points = 8192;
/// Rounds of candidates end once one has replaced no more than this share of the neighbours: the 2% that a recall of
/// 0.98 leaves. Each round replaces fewer than the one before.
constexpr double settled_share = 0.02;
/// The neighbours of a point whose own neighbours become its candidates. More raise no recall in bench/bulk.py.
constexpr size_t joined = 16;

using Candidate = NearestList::Entry;

using Proposal = std::function<std::vector<Index>(Index)>;

/// For each of the points `block`, what is proposed and not yet in its list, once each.
std::vector<std::vector<Index>> new_candidates(std::span<const Index> block, const NeighborLists& lists,
                                               const Proposal& propose) {
  constexpr Index part_points = 256;
  std::vector<std::vector<Index>> proposed(block.size());
  parallel_for(ceil_div(std::ssize(block), part_points), [&](Index part) {
    std::vector<std::uint8_t> seen(lists.size());
    for (Index k = part * part_points; k < std::min((part + 1) * part_points, std::ssize(block)); ++k) {
      const auto mark = [&](std::uint8_t state) {
        seen[block[k]] = state;
        for (const Candidate& other : lists[block[k]]) seen[other.index] = state;
      };
      std::vector<Index> others = propose(block[k]);
      Index count = 0;
      mark(1);
      for (const Index j : others) {
        others[count] = j;
        count += 1 - std::exchange(seen[j], 1);
      }
      mark(0);
      proposed[k].assign(others.begin(), others.begin() + count);
      for (const Index j : proposed[k]) seen[j] = 0;
    }
  });
  return proposed;
}

/// Measures the chords to what `propose(point)` names, and keeps the `kept` shortest in each list. Points that are near
/// each other in `order` share many candidates.
void add_candidates(const Metric& metric, ConstMatrixView points, std::span<const Index> order, NeighborLists& lists,
                    Index kept, const Counter& count_points, const Proposal& propose) {
  for (Index first = 0; first < points.rows(); first += block_points) {
    const std::span block = order.subspan(first, std::min(block_points, points.rows() - first));
    const std::vector<std::vector<Index>> proposed = new_candidates(block, lists, propose);
    // The links to one candidate follow each other, so that only the block's own decoded points wait in memory.
    std::vector<Index> places(points.rows() + 1);
    for (const Index j : proposed | std::views::join) ++places[j + 1];
    std::partial_sum(places.begin(), places.end(), places.begin());
    std::vector<Link> links(places.back());
    for (size_t k = 0; k < block.size(); ++k) {
      for (const Index j : proposed[k]) links[places[j]++] = {block[k], j};
    }
    const Vector energies = metric.link_energies(points, links);
    std::vector<NearestList> shortest(block.size(), NearestList(kept));
    std::vector<Index> numbers(points.rows());
    for (Index k = 0; const Index i : block) {
      for (const Candidate& other : lists[i]) shortest[k].offer(other.distance, other.index);
      numbers[i] = k++;
    }
    for (Index k = 0; const Link& link : links) shortest[numbers[link.from]].offer(std::sqrt(energies[k++]), link.to);
    parallel_for(std::ssize(block), [&](Index k) { lists[block[k]] = shortest[k].sorted(); });
    if (count_points) count_points(std::ssize(block));
  }
}

/// One round of nearest-neighbour descent (Dong, Charikar and Li, 2011). Gives the share of the first `count` entries
/// of the lists that it has replaced.
double add_neighbors_of_neighbors(const Metric& metric, ConstMatrixView points, std::span<const Index> order,
                                  NeighborLists& lists, Index count, Index kept, const Counter& count_points) {
  std::vector<std::vector<Index>> nearest(points.rows());
  std::vector<std::vector<Index>> around(points.rows());
  std::vector<std::vector<Index>> before(points.rows());
  for (Index i = 0; i < points.rows(); ++i) {
    for (const Candidate& other : lists[i] | std::views::take(count)) before[i].push_back(other.index);
    for (const Candidate& other : lists[i] | std::views::take(joined)) {
      nearest[i].push_back(other.index);
      around[i].push_back(other.index);
      if (around[other.index].size() < 2 * joined) around[other.index].push_back(i);
    }
  }
  add_candidates(metric, points, order, lists, kept, count_points, [&](Index i) {
    std::vector<Index> others = around[i];
    for (const Index j : around[i]) others.insert(others.end(), nearest[j].begin(), nearest[j].end());
    return others;
  });
  double replaced = 0;
  for (Index i = 0; i < points.rows(); ++i) {
    for (const Candidate& other : lists[i] | std::views::take(count))
      replaced += std::ranges::count(before[i], other.index) == 0 ? 1 : 0;
  }
  return replaced / static_cast<double>(points.rows() * count);
}

}  // namespace

NeighborLists nearest_by_chords(const Metric& metric, ConstMatrixView points, ConstMatrixView flat, Index count,
                                Index kept, const Counter& count_points) {
  NeighborLists lists(points.rows());
  const std::vector<Index> order = fitting::spatial_order(flat, 64);
  IndexMatrix near = fitting::nearest(flat, flat, kept + 1).indices;
  add_candidates(metric, points, order, lists, kept, count_points,
                 [&](Index i) { return std::vector<Index>(near.row(i).begin(), near.row(i).end()); });
  near.resize(0, 0);
  while (add_neighbors_of_neighbors(metric, points, order, lists, count, kept, count_points) > settled_share) {
  }
  return lists;
}

}  // namespace geodesica

#include "geodesica/geodesic/graph/chord_neighbors.h"

#include <numeric>
#include <ranges>

#include "geodesica/core/parallel.h"
#include "geodesica/fitting/neighbors.h"

namespace geodesica {
namespace {

/// Points whose links go to the metric together.
constexpr Index block_points = 8192;
/// Rounds of candidates end once one has replaced no more than this share of the neighbours: the 2% that a recall of
/// 0.98 leaves. Each round replaces fewer than the one before.
constexpr double settled_share = 0.02;
/// The neighbours of a point whose own neighbours become its candidates. On bench/bulk.py's counts, more find no more.
constexpr size_t joined = 16;

using Candidate = NearestList::Entry;

/// Measures the chords to what `propose(point)` names, and keeps the `kept` shortest in each list. Points that are near
/// each other in `order` share many candidates.
void add_candidates(const Metric& metric, ConstMatrixView points, std::span<const Index> order, NeighborLists& lists,
                    Index kept, const std::function<std::vector<Index>(Index)>& propose) {
  for (Index first = 0; first < points.rows(); first += block_points) {
    const std::span block = order.subspan(first, std::min(block_points, points.rows() - first));
    std::vector<std::vector<Index>> proposed(block.size());
    parallel_for(std::ssize(block), [&](Index k) {
      std::vector<Index>& others = proposed[k] = propose(block[k]);
      std::ranges::sort(others);
      others.erase(std::ranges::unique(others).begin(), others.end());
      std::erase_if(others, [&, i = block[k]](Index j) {
        return j == i || std::ranges::count(lists[i], j, &Candidate::index) > 0;
      });
    });
    // The links to one candidate follow each other, so that only the block's own decoded points wait in memory.
    std::vector<Index> places(points.rows() + 1);
    for (const Index j : proposed | std::views::join) ++places[j + 1];
    std::partial_sum(places.begin(), places.end(), places.begin());
    std::vector<Link> links(places.back());
    for (size_t k = 0; k < block.size(); ++k) {
      for (const Index j : proposed[k]) links[places[j]++] = {block[k], j};
    }
    const Vector energies = metric.link_energies(points, links);
    for (Index k = 0; const Link& link : links) lists[link.from].push_back({std::sqrt(energies[k++]), link.to});
    parallel_for(std::ssize(block), [&](Index k) {
      std::vector<Candidate>& list = lists[block[k]];
      std::ranges::sort(list, {}, &Candidate::rank);
      list = std::vector(list.begin(), list.begin() + std::min(kept, std::ssize(list)));
    });
  }
}

/// One round of nearest-neighbour descent (Dong, Charikar and Li, 2011). Gives the share of the first `count` entries
/// of the lists that it has replaced.
double add_neighbors_of_neighbors(const Metric& metric, ConstMatrixView points, std::span<const Index> order,
                                  NeighborLists& lists, Index count, Index kept) {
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
  add_candidates(metric, points, order, lists, kept, [&](Index i) {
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
                                Index kept) {
  NeighborLists lists(points.rows());
  const std::vector<Index> order = fitting::spatial_order(flat, 64);
  IndexMatrix near = fitting::nearest(flat, flat, kept + 1).indices;
  add_candidates(metric, points, order, lists, kept,
                 [&](Index i) { return std::vector<Index>(near.row(i).begin(), near.row(i).end()); });
  near.resize(0, 0);
  while (add_neighbors_of_neighbors(metric, points, order, lists, count, kept) > settled_share) {
  }
  return lists;
}

}  // namespace geodesica

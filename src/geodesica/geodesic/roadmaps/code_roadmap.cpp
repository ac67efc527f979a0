#include <algorithm>
#include <numeric>
#include <set>

#include "geodesica/core/watchdog.h"
#include "geodesica/geodesic/context/code_region.h"
#include "geodesica/geodesic/roadmaps/roadmap.h"

namespace geodesica {
namespace {

/// The route is only a start. On the accuracy benchmark, four times the nodes lead to no shorter paths.
constexpr Index max_nodes = 256;
constexpr Index neighbors = 8;

/// Each point's nearest neighbours, and a minimum spanning tree (Prim) that joins clusters.
std::set<std::pair<Index, Index>> choose_links(const Matrix& points) {
  const Index count = points.rows();
  std::set<std::pair<Index, Index>> links;
  std::vector<Index> order(count);
  std::vector<Index> nearest_in_tree(count, 0);
  Vector gaps = Vector::Constant(count, HUGE_VAL);
  std::vector<bool> in_tree(count, false);
  for (Index added = 0, next = 0; added < count; ++added) {
    Watchdog::check();
    const Vector squares = (points.rowwise() - points.row(next)).rowwise().squaredNorm();
    std::iota(order.begin(), order.end(), 0);
    const auto end = order.begin() + std::min(count, neighbors + 1);
    std::ranges::partial_sort(order, end, {}, [&](Index i) { return std::pair(squares[i], i); });
    for (auto other = order.begin(); other != end; ++other) links.insert(std::minmax(next, *other));
    links.insert(std::minmax(next, nearest_in_tree[next]));
    in_tree[next] = true;
    gaps[next] = HUGE_VAL;
    for (Index i = 0; i < count; ++i) {
      if (!in_tree[i] && squares[i] < gaps[i]) std::tie(gaps[i], nearest_in_tree[i]) = std::pair(squares[i], next);
    }
    gaps.minCoeff(&next);
  }
  std::erase_if(links, [](const auto& link) { return link.first == link.second; });
  return links;
}

}  // namespace

Roadmap code_roadmap(const Metric& metric, const CodeRegion& region) {
  const Matrix points = region.sample.topRows(std::min<Index>(region.sample.rows(), max_nodes));
  const auto chosen = choose_links(points * region.deviations.cwiseInverse().asDiagonal());
  // Each link is measured in two halves, so that it cannot step over a wall unseen.
  Matrix samples(points.rows() + std::ssize(chosen), points.cols());
  samples.topRows(points.rows()) = points;
  std::vector<Roadmap::Road> roads;
  std::vector<Link> halves;
  for (const auto& [from, to] : chosen) {
    const Index middle = points.rows() + std::ssize(roads);
    samples.row(middle) = (points.row(from) + points.row(to)) / 2;
    roads.push_back({from, to});
    halves.insert(halves.end(), {{from, middle}, {middle, to}});
  }
  const Vector lengths = metric.link_energies(samples, halves).cwiseSqrt();
  for (Index i = 0; i < std::ssize(roads); ++i) roads[i].length = lengths[2 * i] + lengths[2 * i + 1];
  // Random codes are √(2·dim) deviations apart, and neighbours about a third of that.
  return {points, roads, region.deviations, Vector::Constant(points.rows(), std::sqrt(points.cols()) / 2)};
}

}  // namespace geodesica

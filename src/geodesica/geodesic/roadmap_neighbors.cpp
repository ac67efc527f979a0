#include <algorithm>
#include <numeric>
#include <set>

#include "geodesica/core/points.h"
#include "geodesica/geodesic/roadmap.h"

namespace geodesica {
namespace {

constexpr Index max_nodes = 1024;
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

Roadmap neighbor_roadmap(const Metric& metric, ConstMatrixView codes) {
  const Matrix points = spread_rows(codes, max_nodes);
  const auto chosen = choose_links(points);
  // Each link is measured in two halves, so that it cannot step over a wall unseen.
  Matrix samples(points.rows() + std::ssize(chosen), points.cols());
  samples.topRows(points.rows()) = points;
  std::vector<Link> links;
  std::vector<Link> halves;
  for (const auto& [from, to] : chosen) {
    const Index middle = points.rows() + std::ssize(links);
    samples.row(middle) = (points.row(from) + points.row(to)) / 2;
    links.push_back({from, to});
    halves.insert(halves.end(), {{from, middle}, {middle, to}});
  }
  const Vector lengths = metric.link_energies(samples, halves).cwiseSqrt().reshaped(2, links.size()).colwise().sum();
  const double extent = (points.colwise().maxCoeff() - points.colwise().minCoeff()).norm();
  return {points, links, lengths, RowVector::Constant(points.cols(), extent > 0 ? extent : 1)};
}

}  // namespace geodesica

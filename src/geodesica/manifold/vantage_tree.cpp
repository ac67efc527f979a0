// Neighbours on any manifold, by a vantage-point tree (Yianilos, 1993). It needs only the triangle inequality.

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/core/nearest_list.h"
#include "geodesica/core/random.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/manifold/manifold.h"

namespace geodesica {
namespace {

/// So many queries go down the tree together, and end together.
constexpr Index joint_queries = 256;

/// A subtree is a range of `order_`. Its first point is its vantage; the nearer half of the others follows, and then
/// the farther half.
class VantageTree {
 public:
  VantageTree(const Manifold& manifold, ConstMatrixView points, const SolverOptions& options)
      : manifold_(manifold),
        points_(points),
        options_{.tolerance = options.tolerance, .start = options.start},
        order_(Random(0).choose(points.rows(), points.rows())),
        radii_(points.rows()) {
    build(0, points.rows());
  }

  /// Points that are near each other in this order are so on the manifold.
  [[nodiscard]] const std::vector<Index>& order() const { return order_; }

  /// Fills the rows `queries` of a graph.
  void search(std::span<const Index> queries, NeighborGraph& graph) const {
    const Index count = graph.indices.cols();
    std::vector lists(queries.size(), NearestList(count));
    visit(0, points_.rows(), index_range(0, std::ssize(queries)), queries, lists);
    for (size_t k = 0; k < queries.size(); ++k) {
      std::vector<Index> nearest;
      for (const NearestList::Entry& entry : lists[k].sorted()) nearest.push_back(entry.index);
      const Scalars found = measure(queries[k], nearest);
      std::ranges::copy(nearest, graph.indices.row(queries[k]).begin());
      graph.distances.row(queries[k]) = found.values;
      graph.errors.row(queries[k]) = found.errors;
      std::ranges::copy(found.status, graph.status.begin() + queries[k] * count);
    }
  }

 private:
  [[nodiscard]] Scalars measure(Index from, std::span<const Index> to) const {
    Watchdog::check();
    return manifold_.distance(points_.row(from).replicate(std::ssize(to), 1), points_(to, Eigen::all), options_);
  }

  static Index middle_of(Index first, Index end) { return (first + 1 + end) / 2; }

  void build(Index first, Index end) {
    if (end - first < 2) return;
    const std::span others = std::span(order_).subspan(first + 1, end - first - 1);
    const Vector distances = measure(order_[first], others).values;
    std::vector<NearestList::Entry> entries;
    for (Index k = 0; const Index other : others) entries.push_back({distances[k++], other});
    const Index middle = middle_of(first, end);
    std::ranges::nth_element(entries, entries.begin() + (middle - first - 1), {}, &NearestList::Entry::rank);
    std::ranges::transform(entries, others.begin(), &NearestList::Entry::index);
    radii_[first] = entries[middle - first - 1].distance;
    build(first + 1, middle);
    build(middle, end);
  }

  /// `active` are places in `queries` and `lists`. Each visits its own half first.
  void visit(Index first, Index end, const std::vector<Index>& active, std::span<const Index> queries,
             std::span<NearestList> lists) const {
    if (first == end || active.empty()) return;
    std::vector<Index> rows;
    for (const Index k : active) rows.push_back(queries[k]);
    const Scalars found = measure(order_[first], rows);
    for (Index i = 0; i < std::ssize(rows); ++i) {
      if (rows[i] != order_[first]) lists[active[i]].offer(found.values[i], order_[first]);
    }
    const auto those = [&](const auto& wanted) {
      std::vector<Index> some;
      for (Index i = 0; i < std::ssize(active); ++i) {
        // Of a query's distances from the vantage and of the radius, each may be off by its error, or by rounding.
        const double reach = lists[active[i]].bound() + 2 * found.errors[i] + 1e-9 * found.values[i];
        if (wanted(found.values[i] - radii_[first], reach)) some.push_back(active[i]);
      }
      return some;
    };
    const Index middle = middle_of(first, end);
    visit(first + 1, middle, those([](double out, double /*reach*/) { return out < 0; }), queries, lists);
    visit(middle, end, those([](double out, double reach) { return !(out < -reach); }), queries, lists);
    visit(first + 1, middle, those([](double out, double reach) { return !(out < 0 || out > reach); }), queries, lists);
  }

  const Manifold& manifold_;
  Eigen::Ref<const Matrix> points_;
  SolverOptions options_;
  std::vector<Index> order_;
  std::vector<double> radii_;  ///< For each vantage, its distance from the nearest point of its farther half.
};

}  // namespace

NeighborGraph Manifold::neighbors(ConstMatrixView points, Index count, const SolverOptions& options) const {
  require_neighbors(points, count, options);
  const Index n = points.rows();
  const Matrix unknown = Matrix::Constant(n, count, std::nan(""));
  NeighborGraph graph{IndexMatrix::Constant(n, count, -1), unknown, unknown,
                      std::vector(n * count, Status::time_limit)};
  Watchdog watchdog(options.time_limit, options.progress);
  in_time([&] {
    const VantageTree tree(*this, points, options);
    for (Index first = 0; first < n; first += joint_queries) {
      const Index size = std::min(joint_queries, n - first);
      tree.search(std::span(tree.order()).subspan(first, size), graph);
      watchdog.report(first + size, n);
    }
  });
  return graph;
}

}  // namespace geodesica

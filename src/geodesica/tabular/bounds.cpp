#include <algorithm>
#include <array>
#include <numeric>

#include "geodesica/core/parallel.h"
#include "geodesica/tabular/laws.h"

namespace geodesica::tabular {
namespace {

/// A region is empty by law if independent columns would put this many rows there. Chance leaves it so once in e¹⁰.
constexpr double least_expected = 10;

/// Stored arrays are finite, so this stands for an open side.
constexpr double open_side = 1e300;

enum class Bound : std::uint8_t { pair, range, upper_edge, lower_edge };

/// The records of one pair of columns.
struct Bounds {
  void add(Bound kind, double a, double b, double c = 0) {
    records.add({static_cast<double>(x), static_cast<double>(y), static_cast<double>(kind), a, b, c});
  }

  Index x;
  Index y;
  Records records{6};
};

using Point = std::array<double, 2>;
using Points = std::vector<Point>;

/// In their order, without those that have a missing cell.
Points pairs_of(const Matrix& cells, Index x, Index y) {
  Points points;
  for (const auto& row : cells.rowwise()) {
    if (!std::isnan(row[x] + row[y])) points.push_back({row[x], row[y]});
  }
  return points;
}

/// Pairs of categories that hardly occur. A few wrong rows do not undo such a law.
void category_pairs(const Sample& sample, Bounds& found) {
  const auto [x, y] = std::pair(found.x, found.y);
  Matrix counts = Matrix::Zero(sample.schema.columns[x].width(), sample.schema.columns[y].width());
  for (const auto& [a, b] : pairs_of(sample.examples, x, y)) ++counts(static_cast<Index>(a), static_cast<Index>(b));
  const Matrix expected = counts.rowwise().sum() * counts.colwise().sum() / std::max(counts.sum(), 1.0);
  Matrix banned = (expected.array() >= least_expected && counts.array() <= 0.02 * expected.array()).cast<double>();
  // A rare category that always comes with the same other one.
  for (Index a = 0; a < counts.rows(); ++a) {
    Index b = 0;
    const double most = counts.row(a).maxCoeff(&b);
    if (most > 0 && most == counts.row(a).sum() &&
        most * std::log(counts.sum() / counts.col(b).sum()) >= least_expected)
      banned.row(a) = (counts.row(a).array() == 0).cast<double>();
  }
  for (Index a = 0; a < banned.rows(); ++a) {
    for (Index b = 0; b < banned.cols(); ++b) {
      if (banned(a, b) > 0) found.add(Bound::pair, static_cast<double>(a), static_cast<double>(b));
    }
  }
}

/// The range of the numbers y within each category x.
void category_ranges(const Sample& sample, Bounds& found) {
  const auto [x, y] = std::pair(found.x, found.y);
  const Points points = pairs_of(sample.examples, x, y);
  Points ranges(sample.schema.columns[x].width(), {HUGE_VAL, -HUGE_VAL});
  std::vector<double> counts(ranges.size());
  std::vector<double> values;
  for (const auto& [category, value] : points) {
    auto& [low, high] = ranges[static_cast<size_t>(category)];
    low = std::min(low, value);
    high = std::max(high, value);
    ++counts[static_cast<size_t>(category)];
    values.push_back(value);
  }
  std::ranges::sort(values);
  for (size_t k = 0; auto& [low, high] : ranges) {
    const auto all = static_cast<double>(values.size());
    const auto below = static_cast<double>(std::ranges::lower_bound(values, low) - values.begin());
    const auto above = static_cast<double>(values.end() - std::ranges::upper_bound(values, high));
    // −log of the chance that all rows of the category miss so many others.
    const auto is_law = [&, count = counts[k++]](double others) {
      return count > 0 && -count * std::log1p(-others / all) >= least_expected;
    };
    const bool is_one_value = low == high && is_law(below + above);
    if (!is_one_value && !is_law(below)) low = -open_side;
    if (!is_one_value && !is_law(above)) high = open_side;
    if (low > -open_side || high < open_side) found.add(Bound::range, static_cast<double>(k - 1), low, high);
  }
}

/// y ≤ intercept + slope·x
struct Edge {
  double intercept;
  double slope;
};

/// Those edges of the upper convex hull that are laws. `xs` and `ys` are in a random order, and
/// `sorted` in that of x.
std::vector<Edge> upper_edges(const Eigen::ArrayXd& xs, const Eigen::ArrayXd& ys, const Points& sorted, double slack) {
  Points hull;
  for (const Point& c : sorted) {
    if (!hull.empty() && hull.back()[0] == c[0] && hull.back()[1] >= c[1]) continue;
    if (!hull.empty() && hull.back()[0] == c[0]) hull.pop_back();
    for (; hull.size() > 1; hull.pop_back()) {
      const auto [a, b] = std::pair(hull.end()[-2], hull.back());
      if ((b[0] - a[0]) * (c[1] - a[1]) < (b[1] - a[1]) * (c[0] - a[0])) break;
    }
    hull.push_back(c);
  }
  std::vector<Edge> edges;
  for (size_t k = 1; k < hull.size(); ++k) {
    const double slope = (hull[k][1] - hull[k - 1][1]) / (hull[k][0] - hull[k - 1][0]);
    const Edge edge{hull[k][1] - slope * hull[k][0] + slack, slope};
    // Each x with the next row's y is a draw from independent columns. The edge was fitted to the data, and so has to
    // pass twice the usual mark.
    const Index outside = (ys.tail(ys.size() - 1) > edge.intercept + edge.slope * xs.head(xs.size() - 1)).count();
    if (static_cast<double>(outside) >= 2 * least_expected) edges.push_back(edge);
  }
  return edges;
}

/// `columns` holds a column in each row, and `order` sorts x. Rows with a missing cell fail each comparison.
void hull_of_numbers(const Matrix& columns, const std::vector<Index>& order, double slack, Bounds& found) {
  const Eigen::ArrayXd xs = columns.row(found.x);
  const Eigen::ArrayXd ys = columns.row(found.y);
  // Only a point that is the highest so far, from the left or from the right, can lie on the upper hull.
  for (const double side : {1.0, -1.0}) {
    const auto summits = [&](auto first, const auto& end) {
      Points points;
      for (double top = -HUGE_VAL; first != end; ++first) {
        if (side * ys[*first] > top) points.push_back({xs[*first], top = side * ys[*first]});
      }
      return points;
    };
    Points sorted = summits(order.begin(), order.end());
    std::ranges::reverse_copy(summits(order.rbegin(), order.rend()), std::back_inserter(sorted));
    for (const Edge& edge : upper_edges(xs, side * ys, sorted, slack))
      found.add(side > 0 ? Bound::upper_edge : Bound::lower_edge, side * edge.intercept, side * edge.slope);
  }
}

/// `records` are those of one pair.
Law bound_of(const Matrix& records, Index x, Index y, double slack) {
  std::array<std::vector<Eigen::Array3d>, 4> kinds;
  for (const auto& record : records.rowwise()) kinds.at(static_cast<size_t>(record[2])).emplace_back(record.tail(3));
  return {{y, x}, [=](const double* row, double /*sum*/) {
            const auto all = [&](Bound kind) -> const auto& { return kinds[static_cast<size_t>(kind)]; };
            for (const Eigen::Array3d& pair : all(Bound::pair)) {
              if (pair[0] == row[x] && pair[1] == row[y]) return 1.0;
            }
            for (const Eigen::Array3d& range : all(Bound::range)) {
              if (range[0] == row[x]) return beyond(row[y], range[1] - slack, range[2] + slack);
            }
            double low = -HUGE_VAL;
            double high = HUGE_VAL;
            for (const Eigen::Array3d& edge : all(Bound::upper_edge)) high = std::min(high, edge[0] + edge[1] * row[x]);
            for (const Eigen::Array3d& edge : all(Bound::lower_edge)) low = std::max(low, edge[0] + edge[1] * row[x]);
            return beyond(row[y], low, high);
          }};
}

}  // namespace

void find_bounds(const Sample& sample, io::Settings& summary) {
  const Matrix columns = sample.examples.transpose();
  std::vector found(sample.size(), Records(6));
  parallel_for(sample.size(), [&](Index x) {
    std::vector<Index> order(columns.cols());
    std::iota(order.begin(), order.end(), 0);
    std::erase_if(order, [&](Index i) { return std::isnan(columns(x, i)); });
    std::ranges::stable_sort(order, {}, [&](Index i) { return columns(x, i); });
    for (Index y = 0; y < sample.size(); ++y) {
      Bounds bounds{x, y};
      if (sample.columns[x].is_category && x != y)
        (sample.columns[y].is_category ? category_pairs : category_ranges)(sample, bounds);
      else if (!sample.columns[y].is_category && x < y)
        hull_of_numbers(columns, order, sample.columns[y].step / 4, bounds);
      found[x].add(bounds.records);
    }
  });
  Records all(6);
  for (const Records& some : found) all.add(some);
  all.store(summary, "bounds");
}

std::vector<Law> stored_bounds(const Sample& sample, const io::Settings& summary) {
  const Matrix all = stored_records(summary, "bounds", 6);
  std::vector<Law> laws;
  for (Index first = 0, end = 0; first < all.rows(); first = end) {
    for (; end < all.rows() && all.row(end).head(2) == all.row(first).head(2); ++end)
      require_fitting(all(end, 2) >= 0 && all(end, 2) < 4);
    const Index y = stored_index(all(first, 1), sample.size());
    laws.push_back(bound_of(all.middleRows(first, end - first), stored_index(all(first, 0), sample.size()), y,
                            sample.columns[y].step / 2));
  }
  return laws;
}

}  // namespace geodesica::tabular

#include <algorithm>
#include <array>
#include <optional>

#include "geodesica/core/parallel.h"
#include "geodesica/counterfactual/laws.h"

namespace geodesica::counterfactual {
namespace {

/// A region is empty by law if independent columns would put this many rows there. Chance leaves it so once in e¹⁰.
constexpr double least_expected = 10;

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
std::optional<Law> category_pairs(const Profile& profile, Index x, Index y) {
  Matrix counts = Matrix::Zero(profile.schema.columns[x].width(), profile.schema.columns[y].width());
  for (const auto& [a, b] : pairs_of(profile.examples, x, y)) ++counts(static_cast<Index>(a), static_cast<Index>(b));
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
  if (banned.isZero()) return {};
  return Law{{y, x}, [x, y, banned](const double* row) {
               return std::isnan(row[x] + row[y]) ? 0 : banned(static_cast<Index>(row[x]), static_cast<Index>(row[y]));
             }};
}

/// The range of the numbers y within each category x.
std::optional<Law> category_ranges(const Profile& profile, Index x, Index y) {
  const Points points = pairs_of(profile.examples, x, y);
  Points ranges(profile.schema.columns[x].width(), {HUGE_VAL, -HUGE_VAL});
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
  bool binds = false;
  for (size_t k = 0; auto& [low, high] : ranges) {
    const auto all = static_cast<double>(values.size());
    const auto below = static_cast<double>(std::ranges::lower_bound(values, low) - values.begin());
    const auto above = static_cast<double>(values.end() - std::ranges::upper_bound(values, high));
    // −log of the chance that all rows of the category miss so many others.
    const auto is_law = [&, count = counts[k++]](double others) {
      return count > 0 && -count * std::log1p(-others / all) >= least_expected;
    };
    const bool is_one_value = low == high && is_law(below + above);
    if (!is_one_value && !is_law(below)) low = -HUGE_VAL;
    if (!is_one_value && !is_law(above)) high = HUGE_VAL;
    binds = binds || std::isfinite(low) || std::isfinite(high);
  }
  if (!binds) return {};
  return Law{{y, x}, [x, y, ranges, slack = profile.columns[y].step / 2](const double* row) {
               if (std::isnan(row[x])) return 0.0;
               const auto [low, high] = ranges[static_cast<size_t>(row[x])];
               return beyond(row[y], low - slack, high + slack);
             }};
}

/// y ≤ intercept + slope·x
struct Edge {
  double intercept;
  double slope;
};

/// Those edges of the upper convex hull that are laws. `points` are in a random order.
std::vector<Edge> upper_edges(const Points& points, const Points& sorted, double slack) {
  Points hull;
  for (const Point& c : sorted) {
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
    double outside = 0;
    for (size_t i = 1; i < points.size(); ++i)
      outside += points[i][1] > edge.intercept + edge.slope * points[i - 1][0] ? 1 : 0;
    if (outside >= 2 * least_expected) edges.push_back(edge);
  }
  return edges;
}

std::optional<Law> hull_of_numbers(const Profile& profile, Index x, Index y) {
  Points points = pairs_of(profile.examples, x, y);
  Points sorted = points;
  std::ranges::sort(sorted);
  const double slack = profile.columns[y].step / 4;
  const std::vector<Edge> upper = upper_edges(points, sorted, slack);
  // The lower edges are the upper ones after half a turn.
  std::ranges::reverse(sorted);
  for (Points* each : {&points, &sorted}) {
    for (Point& point : *each) point = {-point[0], -point[1]};
  }
  const std::vector<Edge> lower = upper_edges(points, sorted, slack);
  if (upper.empty() && lower.empty()) return {};
  return Law{{y, x}, [x, y, upper, lower](const double* row) {
               double low = -HUGE_VAL;
               double high = HUGE_VAL;
               for (const Edge& edge : upper) high = std::min(high, edge.intercept + edge.slope * row[x]);
               for (const Edge& edge : lower) low = std::max(low, edge.slope * row[x] - edge.intercept);
               return beyond(row[y], low, high);
             }};
}

}  // namespace

std::vector<Law> find_bounds(const Profile& profile) {
  std::vector<std::optional<Law>> found(profile.size() * profile.size());
  parallel_for(std::ssize(found), [&](Index pair) {
    const Index x = pair / profile.size();
    const Index y = pair % profile.size();
    if (profile.columns[x].is_category && x != y)
      found[pair] = (profile.columns[y].is_category ? category_pairs : category_ranges)(profile, x, y);
    else if (!profile.columns[y].is_category && x < y)
      found[pair] = hull_of_numbers(profile, x, y);
  });
  std::vector<Law> laws;
  for (std::optional<Law>& law : found) {
    if (law) laws.push_back(std::move(*law));
  }
  return laws;
}

}  // namespace geodesica::counterfactual

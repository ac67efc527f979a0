#include "geodesica/tabular/columns.h"

#include <algorithm>

namespace geodesica::tabular {
namespace {

std::vector<double> sorted_cells(const Matrix& cells, Index column) {
  std::vector<double> values;
  for (const double value : cells.col(column)) {
    if (!std::isnan(value)) values.push_back(value);
  }
  std::ranges::sort(values);
  return values;
}

void profile_categories(ColumnProfile& column, const std::vector<double>& values, Index count) {
  column.is_category = true;
  column.high = static_cast<double>(count - 1);
  for (Index k = 0; k < count; ++k) column.trials.push_back(static_cast<double>(k));
  std::ranges::stable_sort(column.trials, std::greater(),
                           [&](double k) { return std::ranges::equal_range(values, k).size(); });
}

/// `real` are values as people wrote them.
void profile_numbers(ColumnProfile& column, const std::vector<double>& values, const std::vector<double>& real,
                     double origin) {
  if (values.empty()) return;
  const Eigen::Map<const Eigen::ArrayXd> all(values.data(), std::ssize(values));
  if (values.front() < values.back()) column.spread = std::sqrt((all - all.mean()).square().mean());
  const auto fits = [&](double value) {
    return static_cast<float>(column.snap(value) - origin) == static_cast<float>(value - origin);
  };
  for (int power = real.size() < 100 || values.front() == values.back() ? 0 : 3;; --power) {
    column.step = std::pow(10, power);
    if (std::ranges::all_of(real, fits) || (power <= 0 && column.step < 1e-4 * column.spread)) break;
  }
  column.low = column.snap(column.low);
  column.high = column.snap(column.high);

  // After ten rows for each value, all that are not rare have been seen.
  std::vector<double> levels(values.size());
  std::ranges::transform(values, levels.begin(), [&](double value) { return column.snap(value); });
  levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
  if (levels.size() <= std::min<size_t>(32, values.size() / 10)) column.levels = levels;

  // Quantiles find the bulk, and equal steps the tail of a column that is mostly 0.
  std::vector<double> trials{column.low, column.high};
  for (const double share : {0.5, 0.1, 0.9, 0.3, 0.7, 0.02, 0.98, 0.2, 0.8, 0.4, 0.6, 0.05, 0.95})
    trials.push_back(values[static_cast<size_t>(share * static_cast<double>(values.size()))]);
  for (const double share : {0.5, 0.25, 0.75, 0.12, 0.06}) trials.push_back(std::lerp(column.low, column.high, share));
  for (const double trial : trials) {
    const double value = column.snap(trial);
    const auto is_near = [&](double other) { return column.distance(value, other) < 0.15; };
    if (std::ranges::none_of(column.trials, is_near)) column.trials.push_back(value);
  }
  std::ranges::sort(column.trials);
}

}  // namespace

double ColumnProfile::snap(double value, int side) const {
  if (!levels.empty() && value >= levels.front() && value <= levels.back()) {
    const auto above = std::ranges::lower_bound(levels, value);
    if (*above == value || side > 0) return *above;
    return side < 0 || value - above[-1] < *above - value ? above[-1] : *above;
  }
  // Dividing by a whole number gives the double that the decimal digits would.
  const double per_unit = std::round(1 / step);
  const double steps = step < 1 ? value * per_unit : value / step;
  const double whole = side == 0 ? std::round(steps) : side > 0 ? std::ceil(steps - 1e-6) : std::floor(steps + 1e-6);
  return (step < 1 ? whole / per_unit : whole * step) + 0.0;
}

void Sample::profile_columns(const Matrix& extent, const Matrix& written) {
  columns.assign(size(), {});
  for (Index j = 0, at = 0; j < size(); at += schema.columns[j++].width()) {
    ColumnProfile& column = columns[j];
    const std::vector<double> own = sorted_cells(examples, j);
    if (const Index count = std::ssize(schema.columns[j].categories); count > 0) {
      profile_categories(column, own, count);
    } else if (!own.empty()) {
      column.low = extent.size() > 0 ? extent(0, at) : own.front();
      column.high = extent.size() > 0 ? extent(1, at) : own.back();
      profile_numbers(column, own, sorted_cells(written, j), schema.origin.size() > 0 ? schema.origin[at] : 0);
      for (double& cell : examples.col(j)) cell = column.snap(cell);
    }
  }
}

}  // namespace geodesica::tabular

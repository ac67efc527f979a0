#include "geodesica/models/columns.h"

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/io/cells.h"

namespace geodesica::models {
namespace {

/// Of the widest column's variance. At a tenth of its spread, a column adds 0.5% to a length.
constexpr double faint_share = 0.01;

/// For each column, the sum of `term(value)` over the values that are not missing.
template <class Term>
RowVector sum_known(const io::Dataset& rows, const Term& term) {
  RowVector sums = RowVector::Zero(rows.row_size());
  std::vector<float> values(rows.row_size());
  for (Index row = 0; row < rows.rows(); ++row) {
    rows.read(row, values.data());
    for (Index j = 0; j < sums.size(); ++j) sums[j] += std::isnan(values[j]) ? 0 : term(values[j]);
  }
  return sums;
}

RowVector count_known(const io::Dataset& rows) {
  return sum_known(rows, [](double /*value*/) { return 1.0; });
}

}  // namespace

io::Dataset filled_in(const io::Dataset& rows, const FloatMatrix& guesses) {
  FloatMatrix values = rows.read(0, rows.rows());
  for (Index i = 0; i < values.size(); ++i) {
    if (std::isnan(values.data()[i])) values.data()[i] = guesses.data()[i % guesses.size()];
  }
  return io::Dataset::of(std::move(values));
}

io::Dataset filled_with_means(const io::Dataset& rows) {
  const RowVector counts = count_known(rows);
  if (Index column = 0; counts.minCoeff(&column) == 0)
    throw InputError("value {} (from 0) is missing in every row; remove its column", column);
  const RowVector sums = sum_known(rows, [](double value) { return std::isinf(value) ? 0 : value; });
  io::Dataset filled = filled_in(rows, sums.cwiseQuotient(counts).cast<float>());
  filled.require_finite();
  return filled;
}

RowVector column_variances(const Task& task) {
  // The means that stand in for missing values add nothing to the sum of squares.
  RowVector variances = task.moments.variance.array() * static_cast<double>(task.data.rows() - 1) /
                        (count_known(task.given).array() - 1).max(1);
  for (Index first = 0; const io::Column& column : task.schema.columns) {
    auto own = variances.segment(std::exchange(first, first + column.width()), column.width());
    own.setConstant(own.sum());
  }
  return variances;
}

RowVector rounding_variances(const Task& task) {
  const RowVector fractions = sum_known(task.given, [](double value) { return value - std::floor(value); });
  // A constant has no rounding to speak of, and a tiny scale.
  return (fractions.array() == 0 && task.moments.variance.array() > 0)
      .select((12 * task.scales.array().square()).inverse(), 0);
}

bool has_own_units(const Task& task) {
  return !task.has_pixels && !task.is_picture && task.shape.size() == 1 && task.data.pattern() == nullptr &&
         task.options.likelihood == Likelihood::gaussian && task.options.scale != Scaling::common &&
         !task.options.convolutional;
}

bool drowns_columns(const RowVector& variances) {
  std::vector<double> sorted(variances.begin(), variances.end());
  std::erase(sorted, 0.0);
  std::ranges::sort(sorted);
  if (sorted.empty()) return false;
  const auto faintest = Vector::Map(sorted.data(), ceil_div(std::ssize(sorted), 3));
  // 2% of the variance adds 1% to a length, which is the solver's usual tolerance.
  return faintest.maxCoeff() < faint_share * sorted.back() && faintest.sum() < 0.02 * variances.sum();
}

Diagnostics notes_on_scales(const Task& task) {
  if (task.is_mixed || task.options.standardize || !has_own_units(task)) return {};
  Index widest = 0;
  const double most = task.moments.variance.maxCoeff(&widest);
  const Index faint = (task.moments.variance.array() > 0 && task.moments.variance.array() < faint_share * most).count();
  if (faint == 0) return {};
  const std::vector<std::string> names = task.schema.names();
  const std::string cause =
      fmt::format("{} of {} columns vary less than a tenth as much as {}", faint, task.size,
                  names.empty() ? fmt::format("column {}", widest + 1) : io::excerpt(names[widest]));
  if (task.is_standardized)
    return {{cause + ", so lengths measure each in its standard deviation; if all have one unit, give " +
             switch_option("no-standardize")}};
  return {
      {cause + ", and count less in a path's length; if all should count alike, give " + switch_option("standardize")}};
}

}  // namespace geodesica::models

#include "geodesica/counterfactual/profile.h"

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/core/random.h"
#include "geodesica/core/spelling.h"
#include "geodesica/counterfactual/ask.h"
#include "geodesica/io/table.h"

namespace geodesica::counterfactual {
namespace {

constexpr Index max_examples = 4096;

std::vector<double> sorted_cells(const Matrix& cells, Index column) {
  std::vector<double> values;
  for (const double value : cells.col(column)) {
    if (!std::isnan(value)) values.push_back(value);
  }
  std::ranges::sort(values);
  return values;
}

/// `fit` has stored the decoder's guess in each missing cell.
void forget_guesses(FloatMatrix& values, const FloatMatrix& decoded, const io::Schema& schema) {
  for (Index first = 0; const io::Column& column : schema.columns) {
    for (Index row = 0; row < values.rows(); ++row) {
      auto own = values.row(row).segment(first, column.width());
      const bool is_whole = (own.array() == own.array().round()).all();
      if (!is_whole && own.isApprox(decoded.row(row).segment(first, column.width()), 1e-6F)) own.setConstant(NAN);
    }
    first += column.width();
  }
}

void profile_categories(ColumnProfile& column, const std::vector<double>& values, Index count) {
  column.is_category = true;
  column.high = static_cast<double>(count - 1);
  for (Index k = 0; k < count; ++k) column.trials.push_back(static_cast<double>(k));
  std::ranges::stable_sort(column.trials, std::greater(),
                           [&](double k) { return std::ranges::equal_range(values, k).size(); });
}

/// `real` are values as people wrote them.
void profile_numbers(ColumnProfile& column, const std::vector<double>& values, const std::vector<double>& real) {
  if (values.empty()) return;
  const Eigen::Map<const Eigen::ArrayXd> all(values.data(), std::ssize(values));
  if (values.front() < values.back()) column.spread = std::sqrt((all - all.mean()).square().mean());
  const auto fits = [&](double value) { return static_cast<float>(column.snap(value)) == static_cast<float>(value); };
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

Profile::Profile(const Space& space, const Matrix& given)
    : schema(schema_of_table(space)), has_real_examples(space.parts().data.rows() > 0), columns(schema.columns.size()) {
  if (given.cols() != size()) throw InputError("the rows have {} columns; give the space's {}", given.cols(), size());
  for (Index j = 0; j < size(); ++j) {
    const auto count = static_cast<double>(schema.columns[j].categories.size());
    for (Index row = 0; const double cell : given.col(j)) {
      const bool is_wrong =
          count > 0 ? cell < 0 || cell >= count || cell != std::floor(cell) : std::isinf(static_cast<float>(cell));
      if (std::isnan(cell) ? !schema.takes_missing : is_wrong)
        throw InputError("row {} (from 0) has {} in column {}; correct it, or remove the row", row, cell, j + 1);
      ++row;
    }
  }
  const Matrix codes = space.codes().rows() > 0 ? space.codes() : space.sample_prior(max_examples);
  const io::Dataset& data = space.parts().data;
  std::vector<Index> rows = Random(0).choose(max_examples, has_real_examples ? data.rows() : codes.rows());
  const auto decoded = [&]() -> FloatMatrix { return as_rows(space.decode(codes(rows, Eigen::all))); };
  FloatMatrix values = has_real_examples ? data.read(rows) : decoded();
  if (has_real_examples && schema.takes_missing && space.codes().rows() > 0) forget_guesses(values, decoded(), schema);
  examples = schema.cells_of(values).cast<double>();

  const FloatMatrix all = data.rows() > max_examples ? schema.cells_of(data.read(0, data.rows())) : FloatMatrix();
  for (Index j = 0; ColumnProfile & column : columns) {
    const std::vector<double> own = sorted_cells(examples, j);
    if (const Index count = std::ssize(schema.columns[j].categories); count > 0) {
      profile_categories(column, own, count);
    } else if (!own.empty()) {
      column.low = all.size() > 0 && !examples.col(j).hasNaN() ? all.col(j).minCoeff() : own.front();
      column.high = all.size() > 0 && !examples.col(j).hasNaN() ? all.col(j).maxCoeff() : own.back();
      profile_numbers(column, own, has_real_examples ? own : sorted_cells(given, j));
      for (double& cell : examples.col(j)) cell = column.snap(cell);
    }
    ++j;
  }
}

Index Profile::find(const std::string& name) const {
  const std::vector<io::Column>& all = schema.columns;
  auto found = std::ranges::find(all, name, &io::Column::name);
  if (found == all.end())
    found = std::ranges::find(all, io::name_key(name), [](const io::Column& one) { return io::name_key(one.name); });
  if (found != all.end() && !name.empty()) return found - all.begin();
  for (Index j = 0; j < size(); ++j) {
    if (name == std::to_string(j + 1)) return j;
  }
  if (schema.names().empty())
    throw InputError("the columns have no names, so none is '{}'; give its number, from 1 to {}", name, size());
  return static_cast<Index>(find_name(name, schema.names(), "column"));
}

double Profile::distance(const double* from, const double* to) const {
  double sum = 0;
  for (Index j = 0; j < size(); ++j) sum += columns[j].distance(from[j], to[j]);
  return sum;
}

}  // namespace geodesica::counterfactual

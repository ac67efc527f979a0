#include "geodesica/counterfactual/profile.h"

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/random.h"
#include "geodesica/core/spelling.h"
#include "geodesica/io/table.h"
#include "geodesica/latent/data_summary.h"
#include "geodesica/tabular/summary.h"

namespace geodesica::counterfactual {
namespace {

/// The space's data, in which `fit` has stored the decoder's guess for each missing cell. Those are NaN again.
io::Dataset without_guesses(const Space& space) {
  const SpaceParts& parts = space.parts();
  if (!parts.schema.takes_missing || parts.codes.rows() == 0) return parts.data;
  Matrix values = parts.data.read_exactly();
  const Matrix decoded = space.decode_exactly(parts.codes);
  for (Index first = 0; const io::Column& column : parts.schema.columns) {
    for (Index row = 0; row < values.rows(); ++row) {
      auto own = values.row(row).segment(first, column.width());
      const bool is_whole = (own.array() == own.array().round()).all();
      if (!is_whole && own.isApprox(decoded.row(row).segment(first, column.width()), 1e-6)) own.setConstant(NAN);
    }
    first += column.width();
  }
  return io::Dataset::of_doubles(to_array(values));
}

/// A row of cells for each decoded one: a draw of each category, and each number with its usual error.
Matrix drawn_cells(const io::Schema& schema, Matrix values, const RowVector& squared_errors) {
  Random random(0);
  const RowVector categories = schema.category_mask();
  for (auto row : values.rowwise()) {
    // The largest of p / E, with an exponential E for each, is a draw from p.
    for (Index j = 0; j < row.size(); ++j)
      row[j] = categories[j] > 0 ? -row[j] / std::log1p(-random.uniform())
                                 : row[j] + std::sqrt(std::abs(squared_errors[j])) * random.normal();
  }
  return schema.cells_of(values);
}

}  // namespace

Profile::Profile(const Space& space, const Matrix& given)
    : Sample{latent::schema_of_table(space)}, summary(space.parts().summary) {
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
  const bool has_data = space.parts().data.rows() > 0;
  const io::Dataset data = has_data ? without_guesses(space) : io::Dataset();
  if (has_data && !summary.has("profiles")) summary = latent::summary_of(space, data);
  const Matrix codes = space.codes().rows() > 0 ? space.codes() : space.sample_prior(tabular::max_examples);
  const std::vector<Index> rows = Random(0).choose(tabular::max_examples, has_data ? data.rows() : codes.rows());
  const Matrix values = has_data ? data.read_exactly(rows) : space.decode_exactly(codes(rows, Eigen::all));
  examples = schema.cells_of(values);
  if (!summary.has("profiles")) {
    profile_columns({}, given);
    return;
  }
  columns = tabular::stored_columns(schema, summary);
  if (!has_data) examples = drawn_cells(schema, values, summary.rows("errors", schema.width()).row(0));
  for (Index j = 0; j < size(); ++j) {
    for (double& cell : examples.col(j)) cell = columns[j].snap(std::clamp(cell, columns[j].low, columns[j].high));
  }
}

Index Profile::find(const std::string& name) const {
  std::vector<std::string> names = schema.names();
  if (names.empty()) {
    for (Index j = 1; j <= size(); ++j) names.push_back(std::to_string(j));
  }
  const auto alike = std::ranges::find(names, io::name_key(name), io::name_key);
  return find_entry(alike == names.end() || std::ranges::count(names, name) > 0 ? name : *alike, names, "column", 1);
}

double Profile::distance(const double* from, const double* to) const {
  double sum = 0;
  for (Index j = 0; j < size(); ++j) sum += columns[j].distance(from[j], to[j]);
  return sum;
}

}  // namespace geodesica::counterfactual

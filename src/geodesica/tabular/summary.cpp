#include "geodesica/tabular/summary.h"

#include <algorithm>

namespace geodesica::tabular {

void summarize(const Sample& sample, io::Settings& summary) {
  Records columns(4);
  Records levels(2);
  Records trials(2);
  for (double j = 0; const ColumnProfile& column : sample.columns) {
    columns.add({column.low, column.high, column.spread, column.step});
    for (const double level : column.levels) levels.add({j, level});
    for (const double trial : column.trials) trials.add({j, trial});
    ++j;
  }
  columns.store(summary, "profiles");
  levels.store(summary, "levels");
  trials.store(summary, "trials");
  find_equations(sample, summary);
  find_bounds(sample, summary);
}

std::vector<ColumnProfile> stored_columns(const io::Schema& schema, const io::Settings& summary) {
  const Index size = std::ssize(schema.columns);
  const Matrix profiles = stored_records(summary, "profiles", 4);
  std::vector<ColumnProfile> columns;
  for (const io::Column& column : schema.columns) {
    const auto row = profiles.row(stored_index(static_cast<double>(columns.size()), profiles.rows()));
    const bool is_category = !column.categories.empty();
    require_fitting(row[0] <= row[1] && row[2] > 0 && row[3] > 0);
    columns.push_back({is_category, is_category ? 0 : row[0],
                       is_category ? static_cast<double>(column.width() - 1) : row[1], row[2], row[3]});
  }
  for (const auto& [key, list] :
       {std::pair("levels", &ColumnProfile::levels), std::pair("trials", &ColumnProfile::trials)}) {
    const Matrix records = stored_records(summary, key, 2);
    for (const auto& record : records.rowwise()) {
      const Index j = stored_index(record[0], size);
      (columns[j].*list)
          .push_back(columns[j].is_category ? static_cast<double>(stored_index(record[1], schema.columns[j].width()))
                                            : record[1]);
    }
  }
  for (ColumnProfile& column : columns) std::ranges::sort(column.levels);
  return columns;
}

std::vector<Law> stored_laws(const Sample& sample, const io::Settings& summary) {
  std::vector<Law> laws = stored_equations(sample, summary);
  std::ranges::move(stored_bounds(sample, summary), std::back_inserter(laws));
  return laws;
}

}  // namespace geodesica::tabular

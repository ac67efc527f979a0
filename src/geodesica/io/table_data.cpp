#include "geodesica/io/table_data.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/parallel.h"
#include "geodesica/core/spelling.h"
#include "geodesica/io/cells.h"
#include "geodesica/io/centering.h"
#include "geodesica/io/column_choice.h"
#include "geodesica/io/table_reader.h"
#include "geodesica/io/text.h"

namespace geodesica::io {
namespace {

/// Fewer rows are typed by hand, in small whole numbers that may add up by chance.
constexpr Index least_summed_rows = 5;

double category_cell(const Table& table, Index row, const Cells& cells, const TableColumns& wanted,
                     const std::vector<std::string>& categories) {
  std::string text = category_at(table, row, cells, wanted);
  // The model may know NA as a category.
  if (text.empty()) {
    text = cells.text(row);
    if (std::ranges::count(categories, text) == 0) return std::nan("");
  }
  auto found = std::ranges::find(categories, text);
  // Text like a formula is written with an apostrophe in front.
  if (found == categories.end() && text[0] == '\'') found = std::ranges::find(categories, text.substr(1));
  if (found == categories.end())
    found = std::ranges::find_if(categories, [&](const std::string& stored) { return same_name(stored, text); });
  if (found == categories.end()) with_place(table.place(row, cells), [&] { find_name(text, categories, "category"); });
  return static_cast<double>(found - categories.begin());
}

/// Leaves the survey's values under the table's decimal mark.
void read_numbers(const Table& table, Survey& survey, char mark) {
  const Cells& cells = *survey.cells;
  const Survey::Tally& wrong = survey.words.count > 0 ? survey.words
                               : mark == '.'          ? survey.with_comma
                                                      : survey.with_point;
  if (wrong.count > 0) {
    throw InputError("{}: '{}' is not a number{}; correct it", table.place(wrong.first, cells),
                     excerpt(cells.text(wrong.first)),
                     survey.words.count > 0 ? "" : fmt::format(" with the table's decimal mark, '{}'", mark));
  }
  for (Index row = 0; mark == ',' && survey.with_either.count > 0 && row < table.rows(); ++row) {
    if (!std::isnan(survey.values[row])) survey.values[row] = cells.number(row, mark).value_or(survey.values[row]);
  }
}

/// Leaves a cell for each row in each chosen column's values, as `Schema` defines them. None may pass `largest`.
void read_cells(const Table& table, const TableColumns& wanted, bool is_data, double largest, ColumnChoice& choice) {
  Index missing = 0;
  for (size_t i = 0; Survey & survey : choice.chosen) {
    const Cells& cells = *survey.cells;
    const std::vector<std::string>& categories = choice.schema.columns[i++].categories;
    if (categories.empty()) read_numbers(table, survey, choice.decimal_mark);
    for (Index row = 0; row < table.rows(); ++row) {
      double& cell = survey.values[row];
      if (const Index earlier = survey.repeated(row); !categories.empty())
        cell = earlier >= 0 ? survey.values[earlier] : category_cell(table, row, cells, wanted, categories);
      if (std::abs(cell) <= largest) continue;
      if (!wanted.allows_missing && !(choice.schema.takes_missing && std::isnan(cell))) {
        throw InputError(
            "{}: {} is not a finite number; correct it, or remove the row or column{}", table.place(row, cells),
            cells.text(row).empty() ? "an empty cell" : "'" + excerpt(cells.text(row)) + "'",
            is_data && std::isnan(cell) ? ". fit allows for missing cells with " + option("categorical", "auto") : "");
      }
      // To a flow, infinity is a failure, and not a missing value.
      if (!wanted.as_cells) cell = std::nan("");
      ++missing;
    }
  }
  if (missing > 0 && choice.schema.takes_missing)
    choice.remarks.facts.push_back(fmt::format("{} cell(s) are missing", missing));
}

/// A spreadsheet's last row of sums. Chance rarely makes one number the sum of its column within 0.1%, let alone two.
void refuse_totals(const Table& table, const std::vector<Survey>& columns) {
  const Index last = table.rows() - 1;
  const auto is_summed = [&](const Survey& column) {
    const auto above = column.values.head(last);
    const double total = column.values[last];
    return std::abs(total) > 2 * above.cwiseAbs().maxCoeff() && std::abs(above.sum() - total) < 1e-3 * std::abs(total);
  };
  if (last >= least_summed_rows && std::ranges::count_if(columns, is_summed) >= std::min<Index>(2, std::ssize(columns)))
    throw InputError("{}: this row holds the sums of those above; remove it", table.place(last, *columns[0].cells));
}

/// With `spreads`, a category becomes a 1 among 0s.
template <class T>
BasicArray<T> gather_rows(const ColumnChoice& choice, bool spreads) {
  BasicArray<T> array{{choice.chosen[0].values.size(), spreads ? choice.schema.width() : std::ssize(choice.chosen)}};
  array.values.resize(element_count(array.shape));
  constexpr Index block = 64;
  parallel_for(ceil_div(array.shape[0], block), [&](Index part) {
    const Index end = std::min((part + 1) * block, array.shape[0]);
    for (Index i = 0, j = 0; const Column& column : choice.schema.columns) {
      const Vector& cells = choice.chosen[i++].values;
      const bool is_spread = spreads && !column.categories.empty();
      for (Index k = 0; k < (is_spread ? column.width() : 1); ++k, ++j) {
        for (Index row = part * block; row < end; ++row) {
          const double cell = cells[row];
          array.values[row * array.shape[1] + j] =
              static_cast<T>(is_spread && !std::isnan(cell) ? cell == static_cast<double>(k) : cell);
        }
      }
    }
  });
  return array;
}

Data read_rows(const Table& table, const TableColumns& wanted, bool is_data, bool exact) {
  ColumnChoice choice = choose_columns(table, wanted, is_data);
  exact = exact || wanted.as_cells;
  read_cells(table, wanted, is_data, exact ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max(),
             choice);
  if (is_data) refuse_totals(table, choice.chosen);
  const bool is_far = wanted.expected.origin.size() > 0 || std::ranges::any_of(choice.chosen, [](const Survey& column) {
                        return origin_of(column.values) != 0;
                      });
  Data data{exact || is_far ? Dataset::of_doubles(gather_rows<double>(choice, !wanted.as_cells))
                            : Dataset(gather_rows<float>(choice, true))};
  for (Index row = 0; row < table.rows(); ++row) {
    if (choice.ids != nullptr && is_data) data.ids.push_back(table.label(row, *choice.ids));
    if (choice.labels != nullptr && data.labels.emplace_back(table.label(row, *choice.labels)).empty())
      throw InputError("{}: the label is missing; fill it in, or remove the row", table.place(row, *choice.labels));
  }
  data.notes = choice.remarks.notes(fmt::format("{} rows of {} columns", table.rows(), choice.chosen.size()));
  const bool has_dates =
      std::ranges::any_of(choice.chosen, [](const Survey& column) { return column.dates.has_value(); });
  if (choice.schema.takes_missing || has_dates || !choice.schema.names().empty())
    data.schema = std::move(choice.schema);
  return data;
}

Table read_columns(std::string_view text, const TableColumns& wanted, Content content) {
  std::set<std::string> expected;
  for (const std::string& name : wanted.expected.names()) expected.insert(name_key(name));
  const std::string label = wanted.label.empty() ? "label" : name_key(wanted.label);
  const auto is_header = [&](const std::vector<std::string>& keys) {
    if (content == Content::data && !is_number(label) && std::ranges::count(keys, label) > 0) return true;
    return !expected.empty() && std::ranges::includes(std::set(keys.begin(), keys.end()), expected);
  };
  return read_table(text, {content, is_header, wanted.header, wanted.encoding});
}

}  // namespace

Data table_data(const Table& table, const TableColumns& wanted, bool exact) {
  return read_rows(table, wanted, true, exact);
}

Data parse_data(std::string_view text, const TableColumns& wanted, bool exact) {
  return table_data(read_columns(text, wanted, Content::data), wanted, exact);
}

CellTable table_cells(Table table, const TableColumns& wanted) {
  ColumnChoice choice = choose_columns(table, wanted, true);
  CellTable result;
  for (size_t i = 0; Survey & survey : choice.chosen) {
    const Cells& cells = *survey.cells;
    const std::vector<std::string>& categories = choice.schema.columns[i++].categories;
    // A column of nothing but words is no slip in one row.
    const bool has_slips = categories.empty() && survey.words.count > 0 && survey.words.count < table.rows();
    if (has_slips) survey.words = {};
    if (categories.empty()) read_numbers(table, survey, choice.decimal_mark);
    for (Index row = 0; row < table.rows(); ++row) {
      try {
        if (!categories.empty()) survey.values[row] = category_cell(table, row, cells, wanted, categories);
        if (has_slips && std::isnan(survey.values[row]) && !is_missing(cells.text(row), cells, wanted))
          throw InputError("{}: '{}' is not a number; correct it", table.place(row, cells), excerpt(cells.text(row)));
      } catch (const InputError& error) {
        if (table.rows() == 1) throw;
        survey.values[row] = HUGE_VAL;
        if (result.faults.size() < 20) result.faults.push_back({error.what(), Severity::warning});
      }
    }
    result.columns.push_back(survey.cells - table.columns.data());
  }
  refuse_totals(table, choice.chosen);
  result.cells = to_matrix(gather_rows<double>(choice, false));
  result.table = std::move(table);
  return result;
}

CellTable parse_cells(std::string_view text, const TableColumns& wanted) {
  return table_cells(read_columns(text, wanted, Content::data), wanted);
}

Points table_points(const Table& table, const TableColumns& wanted) {
  Data data = read_rows(table, wanted, false, true);
  return {to_array(data.rows.read_exactly()), std::move(data.schema), std::move(data.notes)};
}

Points parse_points(std::string_view text, const TableColumns& wanted) {
  return table_points(read_columns(text, wanted, Content::points), wanted);
}

}  // namespace geodesica::io

#include "geodesica/io/column_survey.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "geodesica/core/error.h"
#include "geodesica/io/cells.h"

namespace geodesica::io {

/// n independent values rise from row to row with a chance of at most 1/n!, which for 8 is 1 in 40,320.
constexpr Index least_counted_rows = 8;
/// More than a column can have categories.
constexpr size_t remembered_words = 4096;

bool is_missing(const std::string& text, const Cells& column, const TableColumns& wanted) {
  if (text.empty() || column.marks_missing) return text.empty();
  if (!wanted.missing_values) return is_missing(text);
  return std::ranges::any_of(*wanted.missing_values, [&](const std::string& mark) {
    return mark == text || (parse_number(mark) && parse_number(mark) == parse_number(text));
  });
}

// Flattened, since returning each optional through memory costs as much as the parsing.
[[gnu::flatten]] Survey::Survey(const Cells& column, const TableColumns& wanted)
    : cells(&column),
      values(Vector::Constant(column.size(), std::nan(""))),
      counts_rows(column.size() >= least_counted_rows) {
  std::unordered_map<std::string_view, Index> seen;
  for (Index row = 0; row < column.size(); ++row) {
    if (const auto found = seen.empty() ? seen.end() : seen.find(column.view(row)); found != seen.end()) {
      repeats.resize(column.size(), -1);
      repeats[row] = found->second;
      words.add(row);
      continue;
    }
    const bool is_marked = wanted.missing_values && is_missing(column.text(row), column, wanted);
    const std::optional<double> point = is_marked ? std::nan("") : column.number(row, '.');
    const std::optional<double> comma = !is_marked && column.has_mark(row) ? column.number(row, ',') : point;
    double& value = values[row] = point.value_or(comma.value_or(std::nan("")));
    if (!point && !comma && !is_missing(column.text(row), column, wanted)) {
      const std::optional<bool> truth = parse_truth(column.text(row));
      if (!truth && words.count + numbers.count == 0) dates = read_dates(column, row);
      if (truth || (dates && !std::isnan(dates->days[row]))) value = truth ? *truth : dates->days[row];
      (truth ? truths : std::isnan(value) ? words : numbers).add(row);
      if (std::isnan(value) && !dates && seen.size() < remembered_words) seen.emplace(column.view(row), row);
    } else if (std::isfinite(value)) {
      (dates ? words : numbers).add(row);
      if (value != std::floor(value)) fractions.add(row);
      if (point != comma) (!comma ? with_point : !point ? with_comma : with_either).add(row);
    }
    counts_rows = counts_rows && !dates && value == (row > 0 ? values[row - 1] + 1 : std::floor(value));
  }
}

char find_decimal_mark(const Table& table, const std::vector<const Survey*>& columns, char given, Remarks& remarks) {
  Index points = 0;
  Index commas = 0;
  for (const Survey* survey : columns) {
    points += survey->with_point.count;
    commas += survey->with_comma.count;
  }
  const bool known = given != 0 || points + commas > 0;
  char mark = given != 0 ? given : commas > points ? ',' : '.';
  std::string example;
  for (const Survey* survey : columns) {
    if (survey->with_either.count == 0) continue;
    const std::string cell = survey->cells->text(survey->with_either.first);
    const char own = cell[cell.find_first_of(".,")];
    // Between semicolons, numbers that all have three digits after their mark are no thousands.
    const bool plain = table.separator == ';' ? survey->with_either.count == survey->numbers.count : own == '.';
    if (!known && (!plain || (!example.empty() && own != mark))) {
      throw InputError("{}: the '{}' in '{}' may mark thousands or decimals; remove it, or give {} or {}",
                       table.place(survey->with_either.first, *survey->cells), own, cell,
                       option("decimal-mark", "point"), option("decimal-mark", "comma"));
    }
    if (!known) mark = own;
    if (example.empty() || own != mark) example = cell;
  }
  if (given == 0 && !example.empty() && example.find(mark) == std::string::npos)
    remarks.others.push_back(fmt::format("{} is read as {}", example, *parse_number(example, mark)));
  return mark;
}

}  // namespace geodesica::io

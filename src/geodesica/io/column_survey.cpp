#include "geodesica/io/column_survey.h"

#include <cmath>

#include "geodesica/core/error.h"
#include "geodesica/io/cells.h"

namespace geodesica::io {

/// n independent values rise from row to row with a chance of at most 1/n!, which for 8 is 1 in 40,320.
constexpr Index least_counted_rows = 8;

Survey::Survey(const Cells& column) : counts_rows(column.size() >= least_counted_rows) {
  double above = 0;
  for (Index row = 0; row < column.size(); ++row) {
    const std::optional<double> point = column.number(row, '.');
    const std::optional<double> comma = column.has_mark(row) ? column.number(row, ',') : point;
    const double value = point.value_or(comma.value_or(std::nan("")));
    counts_rows = counts_rows && value == (row > 0 ? above + 1 : std::floor(value));
    above = value;
    if (std::isfinite(value)) {
      numbers.add(row);
      if (value != std::floor(value)) fractions.add(row);
      if (point != comma) (!comma ? with_point : !point ? with_comma : with_either).add(row);
    } else if (!point && !comma && !is_missing(column.text(row))) {
      (parse_truth(column.text(row)) ? truths : words).add(row);
    }
  }
}

char find_decimal_mark(const Table& table, const std::vector<NumberColumn>& columns, char given, Remarks& remarks) {
  Index points = 0;
  Index commas = 0;
  for (const auto& [cells, survey] : columns) {
    points += survey.with_point.count;
    commas += survey.with_comma.count;
  }
  const bool known = given != 0 || points + commas > 0;
  char mark = given != 0 ? given : commas > points ? ',' : '.';
  std::string example;
  for (const auto& [cells, survey] : columns) {
    if (survey.with_either.count == 0) continue;
    const std::string cell = cells->text(survey.with_either.first);
    const char own = cell[cell.find_first_of(".,")];
    // Between semicolons, numbers that all have three digits after their mark are no thousands.
    const bool plain = table.separator == ';' ? survey.with_either.count == survey.numbers.count : own == '.';
    if (!known && (!plain || (!example.empty() && own != mark))) {
      throw InputError(
          "{}: the '{}' in '{}' may mark thousands or decimals; remove it, or give --decimal-mark point or comma",
          table.place(survey.with_either.first, *cells), own, cell);
    }
    if (!known) mark = own;
    if (example.empty() || own != mark) example = cell;
  }
  if (given == 0 && !example.empty() && example.find(mark) == std::string::npos)
    remarks.others.push_back(fmt::format("{} is read as {}", example, *parse_number(example, mark)));
  return mark;
}

}  // namespace geodesica::io

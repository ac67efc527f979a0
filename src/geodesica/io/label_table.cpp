#include "geodesica/io/label_table.h"

#include <algorithm>
#include <span>

#include "geodesica/core/error.h"
#include "geodesica/core/spelling.h"
#include "geodesica/io/cells.h"
#include "geodesica/io/table_layout.h"

namespace geodesica::io {

std::vector<std::string> parse_labels(std::string_view text, Index count) {
  text = plain_text(text);
  RecordReader reader(text, find_separator(text, false));
  std::vector<Record> records;
  for (Record record; reader.next(record);) {
    drop_trailing_empty(record.cells);
    const bool names_separator = record.line == 1 && record.cells[0].starts_with("sep=");  // As Excel reads it.
    if (!record.comment && !names_separator) records.push_back(record);
  }
  // A title stands above an empty row.
  if (std::ssize(records) == count + 2 && records[1].line > records[0].line + 1) records.erase(records.begin());
  const bool has_header = std::ssize(records) == count + 1;
  if (std::ssize(records) != count && !has_header) {
    throw InputError("{} rows, but {} labels are needed; give one label a line", records.size(), count);
  }
  const std::vector<std::string> names = has_header ? records[0].cells : std::vector<std::string>(1);
  size_t column = std::ranges::find(names, "label", lower_case) - names.begin();
  const size_t width = column < names.size() || (names.size() == 2 && names_row_ids(names[0])) ? names.size() : 1;
  column = std::min(column, width - 1);
  std::vector<std::string> labels;
  for (const Record& record : std::span(records).last(count)) {
    if (record.cells.size() > width)
      throw InputError("line {}: {} cells; keep only the column of labels, or head it 'label'", record.line,
                       record.cells.size());
    if (column >= record.cells.size() || record.cells[column].empty())
      throw InputError("line {}: the label is missing; fill it in", record.line);
    labels.push_back(plain_label(record.cells[column]));
  }
  if (has_header && std::ranges::count(labels, records[0].cells.back()) > 0 && width == 1) {
    throw InputError("{} labels, but {} are needed; give one for each point", count + 1, count);
  }
  return labels;
}

}  // namespace geodesica::io

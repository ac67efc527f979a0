#include "geodesica/io/label_table.h"

#include <algorithm>
#include <set>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/spelling.h"
#include "geodesica/io/table_reader.h"

namespace geodesica::io {

std::vector<std::string> parse_labels(std::string_view text, Index count) {
  const auto is_header = [](const std::vector<std::string>& keys) {
    return std::ranges::count(keys, "label") > 0 || (keys.size() == 2 && names_row_ids(keys[0]));
  };
  const Table table = read_table(text, {Content::labels, is_header});
  // Any other header is told by the count, and a title by the empty row below it.
  const Index first = table.rows() - count;
  if (first != 0 && (table.named || (first != 1 && (first != 2 || table.lines[1] == table.lines[0] + 1))))
    throw InputError("{} rows, but {} labels are needed; give one label a line", table.rows(), count);
  const auto headed =
      std::ranges::find(table.columns, "label", [](const Cells& cells) { return name_key(cells.name); });
  const Cells& column = headed != table.columns.end() ? *headed : table.columns.back();
  const std::string header = first > 0 ? column.text(first - 1) : "";
  const bool ids_and_labels = first > 0 && table.columns.size() == 2 && names_row_ids(table.columns[0].text(first - 1));
  if ((!table.named && table.columns.size() > 1 && !ids_and_labels) || header.find_first_of(";|") != std::string::npos)
    throw InputError("the table has several columns; keep only that of the labels, or head it 'label'");
  std::vector<std::string> labels;
  for (Index row = first; row < table.rows(); ++row) {
    labels.push_back(table.label(row, column));
    if (labels.back().empty()) throw InputError("{}: the label is missing; fill it in", table.place(row, column));
  }
  if (first > 0 && std::ranges::count(labels, table.label(first - 1, column)) > 0)
    throw InputError("{} labels, but {} are needed; give one for each point", count + 1, count);
  return labels;
}

std::vector<Index> rows_of_classes(const std::vector<std::string>& labels, const std::vector<std::string>& classes) {
  if (labels.empty()) throw InputError("the data has no labels; give --labels or --label-column");
  const std::set distinct(labels.begin(), labels.end());
  for (const std::string& label : classes) find_name(label, {distinct.begin(), distinct.end()}, "label");
  std::vector<Index> rows = index_range(0, std::ssize(labels));
  std::erase_if(rows, [&](Index row) { return std::ranges::count(classes, labels[row]) == 0; });
  return rows;
}

}  // namespace geodesica::io

#include "geodesica/io/label_table.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/spelling.h"
#include "geodesica/io/cells.h"
#include "geodesica/io/table_reader.h"

namespace geodesica::io {
namespace {

/// The row of each id, by the table's column that holds them. None if no column of ids says more than the order does.
std::vector<Index> rows_by_id(const Table& table, const Cells& labels, const std::vector<std::string>& ids) {
  for (const Cells& column : table.columns) {
    if (ids.empty() || &column == &labels) continue;
    std::vector<std::string> own;
    for (Index row = 0; row < table.rows(); ++row) own.push_back(table.label(row, column));
    if (own == ids) return {};
    std::unordered_map<std::string_view, Index> places;
    Index repeated = -1;
    for (Index row = 0; row < table.rows(); ++row) repeated = places.emplace(own[row], row).second ? repeated : row;
    const auto lacking = std::ranges::find_if(ids, [&](const std::string& id) { return !places.contains(id); });
    const bool says_ids = table.named && !column.name.empty() && names_row_ids(column.name);
    if (lacking != ids.end() && says_ids)
      throw InputError("the data's row '{}' has no label here; add it, or remove the ids", excerpt(*lacking));
    if (lacking != ids.end()) continue;
    if (repeated >= 0) throw InputError("{}: this id is repeated; give each once", table.place(repeated, column));
    std::vector<Index> rows;
    for (const std::string& id : ids) rows.push_back(places[id]);
    return rows;
  }
  return {};
}

}  // namespace

std::vector<std::string> parse_labels(std::string_view text, Index count, const std::vector<std::string>& ids,
                                      const std::string& encoding) {
  const auto is_header = [](const std::vector<std::string>& keys) {
    return std::ranges::count(keys, "label") > 0 || (keys.size() == 2 && names_row_ids(keys[0]));
  };
  const Table table = read_table(text, {.content = Content::labels, .is_header = is_header, .encoding = encoding});
  const auto headed =
      std::ranges::find(table.columns, "label", [](const Cells& cells) { return name_key(cells.name); });
  const Cells& column = headed != table.columns.end() ? *headed : table.columns.back();
  const auto label_at = [&](Index row) {
    std::string label = table.label(row, column);
    if (label.empty()) throw InputError("{}: the label is missing; fill it in", table.place(row, column));
    return label;
  };
  std::vector<std::string> labels;
  if (table.named || table.columns.size() == 2)
    std::ranges::transform(rows_by_id(table, column, ids), std::back_inserter(labels), label_at);
  if (!labels.empty()) return labels;
  // Any other header is told by the count, and a title by the empty row below it.
  const Index first = table.rows() - count;
  if (first != 0 && (table.named || (first != 1 && (first != 2 || table.lines[1] == table.lines[0] + 1))))
    throw InputError("{} rows, but {} labels are needed; give one label a line", table.rows(), count);
  const std::string header = first > 0 ? column.text(first - 1) : "";
  const bool ids_and_labels = first > 0 && table.columns.size() == 2 && names_row_ids(table.columns[0].text(first - 1));
  if ((!table.named && table.columns.size() > 1 && !ids_and_labels) || header.find_first_of(";|") != std::string::npos)
    throw InputError("the table has several columns; keep only that of the labels, or head it 'label'");
  for (Index row = first; row < table.rows(); ++row) labels.push_back(label_at(row));
  if (first > 0 && std::ranges::count(labels, table.label(first - 1, column)) > 0)
    throw InputError("{} labels, but {} are needed; give one for each point", count + 1, count);
  return labels;
}

std::vector<Index> rows_of_classes(const std::vector<std::string>& labels, const std::vector<std::string>& classes) {
  if (labels.empty())
    throw InputError("the data has no labels; give {} or {}", option("labels"), option("label-column"));
  const std::set distinct(labels.begin(), labels.end());
  for (const std::string& label : classes) find_name(label, {distinct.begin(), distinct.end()}, "label");
  std::vector<Index> rows = index_range(0, std::ssize(labels));
  std::erase_if(rows, [&](Index row) { return std::ranges::count(classes, labels[row]) == 0; });
  return rows;
}

}  // namespace geodesica::io

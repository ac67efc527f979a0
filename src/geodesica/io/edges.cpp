#include "geodesica/io/edges.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "geodesica/core/error.h"
#include "geodesica/core/spelling.h"
#include "geodesica/io/archive.h"
#include "geodesica/io/cells.h"

namespace geodesica::io {
namespace {

/// The first of tab, semicolon and comma that splits most of the first lines; else blanks.
char edge_separator(std::string_view text) {
  for (const char separator : {'\t', ';', ','}) {
    RecordReader reader(text, separator);
    Index balance = 0;
    Record record;
    for (Index lines = 0; lines < 50 && reader.next(record); ++lines)
      balance += record.cells.size() > 1 ? 2 : record.comment ? 0 : -1;
    if (balance > 0) return separator;
  }
  return ' ';
}

bool names_columns(const std::string& child, const std::string& parent) {
  using Names = std::array<std::string, 2>;
  const std::vector<Names> usual{{"child", "parent"}, {"hyponym", "hypernym"}, {"source", "target"},
                                 {"from", "to"},      {"id1", "id2"},          {"descendant", "ancestor"}};
  return std::ranges::count(usual, Names{lower_case(child), lower_case(parent)}) > 0;
}

Edge edge_of(const Record& record, bool parent_first) {
  const std::vector<std::string>& cells = record.cells;
  if (cells.size() < 2 || cells.size() > 3 || cells[0].empty() || cells[1].empty()) {
    throw InputError("line {}: {} name(s); give a child, a tab, its parent, and perhaps a tab and a weight",
                     record.line, cells.size() - std::ranges::count(cells, ""));
  }
  const double weight = cells.size() == 3 ? parse_number(cells[2], true).value_or(0) : 1;
  if (!(weight > 0 && weight < 1e30))
    throw InputError("line {}, column 3: '{}' is no weight; give a number above 0", record.line,
                     cells[2].substr(0, 40));
  return {cells[parent_first ? 1 : 0], cells[parent_first ? 0 : 1], weight};
}

}  // namespace

void read_edges(const Path& path, bool parent_first, const std::function<void(const Edge&)>& take) {
  with_place(path.string(), [&] {
    const std::string bytes = read_inflated(path);
    const std::string_view text = plain_text(bytes);
    const char separator = edge_separator(text);
    RecordReader reader(text, separator);
    Index edges = 0;
    Index title_line = 0;
    for (Record record; reader.next(record);) {
      std::vector<std::string>& cells = record.cells;
      while (cells.back().empty()) cells.pop_back();
      if (edges == 0 && cells.size() > 1 && (names_columns(cells[0], cells[1]) || names_columns(cells[1], cells[0]))) {
        // Of the usual headers, only these say which way the links point.
        if (lower_case(cells[0]).find_first_of("chdpa") == 0) parent_first = names_columns(cells[1], cells[0]);
        continue;
      }
      // A name may start with '#', as a tag does.
      if (record.comment && (cells.size() == 1 || separator != '\t')) continue;
      if (record.comment) cells[0] = fmt::format("#{}", cells[0]);
      if (edges == 0 && cells.size() == 1 && std::exchange(title_line, record.line) == 0) continue;
      take(edge_of(record, parent_first));
      ++edges;
    }
    if (edges == 0) throw InputError("there is no link; give a child, a tab and its parent on each line");
  });
}

std::string edge_line(const Edge& edge) {
  const auto cell = [](const std::string& name) {
    std::string text;
    for (const char c : name) text.append(c == '"' ? 2 : 1, c);
    return name.find_first_of("\"\t\r\n#") == std::string::npos ? text : '"' + text + '"';
  };
  return fmt::format("{}\t{}{}\n", cell(edge.child), cell(edge.parent),
                     edge.weight == 1 ? "" : fmt::format("\t{}", edge.weight));
}

}  // namespace geodesica::io

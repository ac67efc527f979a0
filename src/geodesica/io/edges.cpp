#include "geodesica/io/edges.h"

#include <algorithm>
#include <array>
#include <utility>

#include "geodesica/core/error.h"
#include "geodesica/core/spelling.h"
#include "geodesica/io/archive.h"
#include "geodesica/io/cells.h"

namespace geodesica::io {
namespace {

/// The first of tab, semicolon, comma and bar that splits most of the first lines; else blanks.
char edge_separator(std::string_view text) {
  for (const char separator : {'\t', ';', ',', '|'}) {
    RecordReader reader(text, separator);
    Index balance = 0;
    Record record;
    for (Index lines = 0; lines < 50 && reader.next(record); ++lines)
      balance += record.cells.size() > 1 ? 2 : record.comment ? 0 : -1;
    if (balance > 0) return separator;
  }
  return ' ';
}

/// Where the parts of a link stand. A place past the last cell stands for none.
struct EdgeColumns {
  size_t child;
  size_t parent;
  size_t weight;
  bool named;  ///< Under a header, other columns are left out.
};

std::optional<EdgeColumns> named_columns(const std::vector<std::string>& cells, bool parent_first) {
  struct Header {
    const char* child;
    const char* parent;
    bool directed;  ///< Whether the words say which way the links point.
  };
  constexpr auto usual = std::to_array<Header>({{"child", "parent", true},
                                                {"hyponym", "hypernym", true},
                                                {"descendant", "ancestor", true},
                                                {"source", "target", false},
                                                {"from", "to", false},
                                                {"id1", "id2", false}});
  const auto place = [&](const char* name) -> size_t {
    return std::ranges::find(cells, name, lower_case) - cells.begin();
  };
  for (const Header& header : usual) {
    EdgeColumns columns{place(header.child), place(header.parent), place("weight"), true};
    const size_t last = std::max(columns.child, columns.parent);
    if (last == cells.size()) continue;
    if (!header.directed && parent_first == (columns.child < columns.parent)) std::swap(columns.child, columns.parent);
    return columns;
  }
  return std::nullopt;
}

/// By the first link, which may stand to the right of empty columns.
EdgeColumns plain_columns(const std::vector<std::string>& cells, bool parent_first) {
  std::vector<size_t> filled;
  for (size_t i = 0; i < cells.size(); ++i) {
    if (!cells[i].empty()) filled.push_back(i);
  }
  while (filled.size() < 3) filled.push_back(filled.back() + 1);
  return {filled[parent_first ? 1 : 0], filled[parent_first ? 0 : 1], filled[2], false};
}

/// Whether a spreadsheet could run the name as a formula, were it not for any apostrophes in front.
bool is_formula(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('\''), name.size()));
  return name.find_first_of("=+-@") == 0 && !parse_number(name);
}

Edge edge_of(const Record& record, const EdgeColumns& columns) {
  const std::vector<std::string>& cells = record.cells;
  const auto cell = [&](size_t i) { return i < cells.size() ? cells[i] : ""; };
  const auto name = [&](size_t i) { return cells[i].substr(cells[i][0] == '\'' && is_formula(cells[i]) ? 1 : 0); };
  const std::string weight_text = cell(columns.weight);
  const Index filled = std::ssize(cells) - std::ranges::count(cells, "");
  if (cell(columns.child).empty() || cell(columns.parent).empty() ||
      (!columns.named && filled > (weight_text.empty() ? 2 : 3))) {
    throw InputError("line {}: {} name(s); give a child, a tab, its parent, and perhaps a tab and a weight",
                     record.line, filled);
  }
  const double weight = weight_text.empty() ? 1 : parse_number(weight_text, true).value_or(0);
  if (!(weight > 1e-30 && weight < 1e30)) {
    throw InputError(
        "line {}, column {}: '{}' is no weight; give a number above 0, or a header with 'child' and 'parent'",
        record.line, columns.weight + 1, weight_text.substr(0, 40));
  }
  return {name(columns.child), name(columns.parent), weight};
}

/// A third column of numbers is the weight under any name.
void find_weight(EdgeColumns& columns, const Record& header, const Record& first) {
  if (columns.weight < header.cells.size()) return;
  const bool third = header.cells.size() <= 3 && first.cells.size() == 3 && columns.child + columns.parent == 1;
  columns.weight = third && parse_number(first.cells[2], true) ? 2 : std::string::npos;
}

}  // namespace

void read_edges(const Path& path, bool parent_first, const std::function<void(const Edge&)>& take) {
  with_place(path.string(), [&] {
    const std::string bytes = read_inflated(path);
    const std::string_view text = plain_text(bytes);
    const char separator = edge_separator(text);
    RecordReader reader(text, separator);
    std::optional<EdgeColumns> columns;
    Record header{};
    Index edges = 0;
    Index titles = 0;
    for (Record record; reader.next(record);) {
      std::vector<std::string>& cells = record.cells;
      while (cells.back().empty()) cells.pop_back();
      if (const auto named = edges == 0 ? named_columns(cells, parent_first) : std::nullopt) {
        columns = named;
        header = record;
        continue;
      }
      // A name may start with '#', as a tag does.
      if (record.comment && (cells.size() == 1 || separator != '\t')) continue;
      if (record.comment) cells[0] = fmt::format("#{}", cells[0]);
      // Titles stand above the header. Without one, a second lone name is a broken link.
      if (!columns && std::ssize(cells) - std::ranges::count(cells, "") == 1 && ++titles <= 3) continue;
      if (!columns && titles > 1)
        throw InputError("line {}: lone names stand above it; give each a parent, or add the header 'child', 'parent'",
                         record.line);
      if (!columns) columns = plain_columns(cells, parent_first);
      if (edges == 0 && columns->named) find_weight(*columns, header, record);
      // Files that were joined repeat their header.
      if (cells != header.cells) take(edge_of(record, *columns));
      ++edges;
    }
    if (edges == 0) throw InputError("there is no link; give a child, a tab and its parent on each line");
  });
}

std::string edge_line(const Edge& edge) {
  const auto cell = [](const std::string& name) {
    std::string text = is_formula(name) ? "'" : "";
    for (const char c : name) text.append(c == '"' ? 2 : 1, c);
    return name.find_first_of("\"\t\r\n#") == std::string::npos ? text : '"' + text + '"';
  };
  return fmt::format("{}\t{}{}\n", cell(edge.child), cell(edge.parent),
                     edge.weight == 1 ? "" : fmt::format("\t{}", edge.weight));
}

}  // namespace geodesica::io

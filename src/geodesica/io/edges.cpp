#include "geodesica/io/edges.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/io/archive.h"
#include "geodesica/io/cells.h"
#include "geodesica/io/table_reader.h"
#include "geodesica/io/text.h"
#include "geodesica/io/tree_files.h"

namespace geodesica::io {
namespace {

/// Where the parts of a link stand. A place past the last column stands for none.
struct EdgeColumns {
  size_t child;
  size_t parent;
  size_t weight;
};

/// By the names, as `name_key` gives them.
std::optional<EdgeColumns> named_columns(std::vector<std::string> keys, bool parent_first) {
  for (std::string& key : keys) std::erase_if(key, [](char c) { return c == '_' || c == ' '; });
  const auto place = [&](const std::string& name) -> size_t { return std::ranges::find(keys, name) - keys.begin(); };
  struct Header {
    const char* child;
    const char* parent;
    bool directed;  ///< Whether the words say which way the links point.
  };
  for (const Header& header : std::to_array<Header>({{"child", "parent", true},
                                                     {"hyponym", "hypernym", true},
                                                     {"descendant", "ancestor", true},
                                                     {"source", "target", false},
                                                     {"from", "to", false},
                                                     {"id1", "id2", false}})) {
    EdgeColumns columns{place(header.child), place(header.parent), place("weight")};
    if (std::max(columns.child, columns.parent) == keys.size()) continue;
    if (!header.directed && parent_first == (columns.child < columns.parent)) std::swap(columns.child, columns.parent);
    // A third column of numbers is the weight under any name.
    if (keys.size() <= 3 && columns.child + columns.parent == 1) columns.weight = 2;
    return columns;
  }
  // A database's table of parents: parent_id beside id, child_id or, as for parent_category_id, category_id.
  for (size_t parent = 0; parent < keys.size(); ++parent) {
    if (!keys[parent].starts_with("parent")) continue;
    const std::string rest = keys[parent].substr(6);
    for (const char* usual : {"id", "name", "node", "code", "key"}) {
      if (!rest.empty() && !rest.ends_with(usual)) continue;
      for (const std::string& child : {"child" + rest, rest.empty() ? usual : rest, std::string(usual)}) {
        if (place(child) < keys.size()) return EdgeColumns{place(child), parent, place("weight")};
      }
      for (size_t child = 0; child < keys.size() && !rest.empty(); ++child) {
        if (child != parent && keys[child].ends_with(usual)) return EdgeColumns{child, parent, place("weight")};
      }
    }
  }
  return std::nullopt;
}

/// Whether a spreadsheet could run the name as a formula, were it not for any apostrophes in front.
bool is_formula(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('\''), name.size()));
  return name.find_first_of("=+-@") == 0 && !parse_number(name);
}

/// pandas writes a column of ids with a gap as 1.0, 2.0, …. Beside 1.1, though, 1.0 is a name of its own.
std::array<std::vector<std::string>, 2> node_names(const Table& table, const std::array<const Cells*, 2>& columns) {
  bool dotted = false;
  for (const Cells* column : columns) {
    for (Index row = 0; row < table.rows() && !dotted; ++row) {
      const double number = column->number(row, '.').value_or(0);
      dotted = number > std::floor(number);
    }
  }
  std::array<std::vector<std::string>, 2> names;
  for (size_t side = 0; side < 2; ++side) {
    for (Index row = 0; row < table.rows(); ++row) {
      const std::string name = dotted ? table.name(row, *columns[side]) : table.label(row, *columns[side]);
      names[side].push_back(name.substr(name.starts_with('\'') && is_formula(name) ? 1 : 0));
    }
  }
  return names;
}

double edge_weight(const Table& table, Index row, const Cells& column) {
  if (is_missing(column.text(row))) return 1;
  // A weight is no sum of money, so that its one mark is the decimal one.
  const double weight = column.number(row, column.text(row).find('.') == std::string::npos ? ',' : '.').value_or(0);
  if (weight > 1e-30 && weight < 1e30) return weight;
  throw InputError("{}: '{}' is no weight; give a number above 0, or a header with 'child' and 'parent'",
                   table.place(row, column), excerpt(column.text(row)));
}

/// The cells of the column `parents` that are also in the column `children`.
Index count_shared(const Table& table, size_t children, size_t parents) {
  const auto names = node_names(table, {&table.columns[children], &table.columns[parents]});
  const std::unordered_set<std::string_view> known(names[0].begin(), names[0].end());
  return std::ranges::count_if(names[1], [&](const std::string& name) { return known.contains(name); });
}

EdgeColumns find_edge_columns(const Table& table, bool parent_first) {
  std::vector<std::string> keys;
  for (const Cells& column : table.columns) keys.push_back(name_key(column.name));
  if (std::optional<EdgeColumns> named = named_columns(keys, parent_first)) {
    if (named->weight < keys.size() && keys[named->weight] != "weight" &&
        !is_number(table.columns[named->weight].text(0))) {
      named->weight = keys.size();
    }
    // Beside both an id and a name, a parent may be either.
    const size_t name = std::ranges::find(keys, "name") - keys.begin();
    if (keys[named->child] == "id" && name < keys.size() &&
        count_shared(table, name, named->parent) > count_shared(table, named->child, named->parent)) {
      named->child = name;
    }
    return *named;
  }
  const size_t first = table.named && keys.size() > 2 && (keys[0].empty() || keys[0] == "unnamed: 0") ? 1 : 0;
  if (keys.size() == first + 2 || keys.size() == first + 3)
    return {first + (parent_first ? 1 : 0), first + (parent_first ? 0 : 1), first + 2};
  Index row = table.rows() - 1;
  while (row > 0 && table.columns.back().text(row).empty()) --row;
  throw InputError(
      "{}: {} cell(s); give a child, its parent and perhaps a weight, or a header with 'child' and 'parent'",
      table.place(row, table.columns.back()), keys.size());
}

}  // namespace

Table read_edge_table(const Path& path, const std::string& encoding) {
  const std::string bytes = encoding.empty() ? read_inflated(path) : decoded(read_inflated(path), encoding);
  const std::string_view text = plain_text(bytes);
  if (is_newick(text)) return newick_links(text);
  if (is_obo(text)) return obo_links(text);
  const auto is_header = [](const std::vector<std::string>& keys) { return named_columns(keys, false).has_value(); };
  Table table = read_table(text, {Content::links, is_header});
  // pandas heads its column of row numbers with an empty cell, whatever the other names are.
  const Cells& first = table.columns[0];
  if (table.named || table.columns.size() < 3 || table.rows() < 2 || !first.text(0).empty() ||
      !is_number(first.text(1)))
    return table;
  return read_table(text, {Content::links, [](const auto& keys) { return !keys.empty() && keys[0].empty(); }});
}

Diagnostics table_edges(const Table& table, bool parent_first, const std::function<void(const Edge&)>& take) {
  if (table.rows() == 0) throw InputError("there is no link; give a child and its parent in each row");
  const auto [child, parent, weight] = find_edge_columns(table, parent_first);
  const auto names = node_names(table, {&table.columns[child], &table.columns[parent]});
  const std::vector<std::string>& children = names[0];
  const std::vector<std::string>& parents = names[1];
  const std::unordered_set<std::string_view> known_children(children.begin(), children.end());
  const std::unordered_set<std::string_view> known_parents(parents.begin(), parents.end());
  Remarks remarks = table.remarks;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const std::string name = table.columns[i].name.empty() ? fmt::format("column {}", i + 1) : table.columns[i].name;
    if (i != child && i != parent && i != weight) remarks.left_out.push_back(excerpt(name));
    if (i == weight && table.named && name_key(name) != "weight")
      remarks.others.push_back(fmt::format("{} is read as weights", excerpt(name)));
  }

  // A header of other words is a link that touches no other. Above numbered nodes, it is surely one.
  std::unordered_map<std::string_view, Index> mentions;
  if (!table.named) {
    for (const std::string& name : names | std::views::join) ++mentions[name];
  }
  const auto is_apart = [&](Index row) { return mentions[children[row]] + mentions[parents[row]] == 2; };
  const bool apart = !table.named && table.rows() > 2 && is_apart(0);
  const bool headed = apart && !is_number(children[0]) && !is_number(parents[0]) &&
                      std::all_of(children.begin() + 1, children.end(), is_number);
  if (apart) {
    const std::string words = fmt::format("'{}', '{}'", excerpt(children[0]), excerpt(parents[0]));
    if (headed) {
      remarks.others.push_back(words + " is read as child, parent");
    } else if (std::ssize(known_parents) < table.rows()) {
      // Held-out pairs and new leaves have many such links, and names of columns rarely have digits.
      if (words.find_first_of("0123456789") == std::string::npos &&
          std::ranges::none_of(index_range(1, table.rows()), is_apart)) {
        throw InputError("{}: {} touches no other link, and may be a header; make 'child', 'parent' the first row",
                         table.place(0, table.columns[child]), words);
      }
      remarks.others.push_back(words + " touches no other link; if it is a header, write 'child', 'parent'");
    }
  }

  Index roots = 0;
  for (const Index row : index_range(headed ? 1 : 0, table.rows())) {
    const bool is_root = parents[row].empty() || ((is_missing(parents[row]) || parents[row] == "None") &&
                                                  !known_children.contains(parents[row]));
    if (children[row].empty() || (parents[row].empty() && !table.named && !known_parents.contains(children[row]))) {
      throw InputError("{}: the name is missing; fill it in, or remove the row",
                       table.place(row, table.columns[children[row].empty() ? child : parent]));
    }
    roots += is_root ? 1 : 0;
    take({children[row], is_root ? children[row] : parents[row],
          !is_root && weight < table.columns.size() ? edge_weight(table, row, table.columns[weight]) : 1});
  }
  if (roots > 0) remarks.others.push_back(fmt::format("{} with a missing parent read as root(s)", roots));
  return remarks.notes(fmt::format("{} rows", table.rows() - (headed ? 1 : 0)));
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

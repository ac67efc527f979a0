#include "geodesica/io/tree_files.h"

#include <algorithm>
#include <set>
#include <utility>

#include "geodesica/core/error.h"
#include "geodesica/io/cells.h"

namespace geodesica::io {
namespace {

constexpr std::string_view white_space = " \t\r\n";

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(white_space), text.size()));
  return text.substr(0, text.find_last_not_of(white_space) + 1);
}

Table no_links() { return {.columns = {{"child", 1}, {"parent", 2}}, .named = true}; }

void add_link(Table& table, Index line, std::string_view child, std::string_view parent) {
  table.columns[0].add(child);
  table.columns[1].add(parent);
  table.lines.push_back(line);
}

/// It keeps its own stack, since a tree may be as deep as it has nodes.
class NewickReader {
 public:
  explicit NewickReader(std::string_view text) : text_(text) {}

  Table read() {
    std::vector<std::vector<std::string>> open;
    for (;;) {
      while (takes('(')) open.emplace_back();
      std::string node = name(true);
      while (!open.empty() && takes(')')) {
        open.back().push_back(node);
        node = name(false);
        for (const std::string& child : open.back()) add_link(table_, line_, child, node);
        open.pop_back();
      }
      if (open.empty()) break;
      open.back().push_back(node);
      if (!takes(',')) throw InputError("line {}: ',' or ')' is expected; close each bracket of the tree", line_);
    }
    if (!takes(';') || !text_.empty())
      throw InputError("line {}: the tree has ended; give one tree, and then ';'", line_);
    if (unnamed_ > 0)
      table_.remarks.others.push_back(fmt::format("{} node(s) have no name, and are called #1 and so on", unnamed_));
    return std::move(table_);
  }

 private:
  std::string_view take(size_t count) {
    const std::string_view taken = text_.substr(0, count);
    line_ += std::ranges::count(taken, '\n');
    text_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view take_through(char end) {
    const size_t at = text_.find(end, 1);
    if (at == std::string_view::npos) throw InputError("line {}: {} is never closed; close it", line_, text_[0]);
    return take(at + 1).substr(1, at - 1);
  }

  void skip() {
    for (take(text_.find_first_not_of(white_space)); text_.starts_with('['); take(text_.find_first_not_of(white_space)))
      take_through(']');
  }

  bool takes(char mark) {
    skip();
    if (!text_.starts_with(mark)) return false;
    take(1);
    skip();
    return true;
  }

  std::string_view word() { return trimmed(take(text_.find_first_of("(),:;["))); }

  /// A number in the place of an inner node's name is the support of its branch, as in 95 or 0.9/100.
  std::string name(bool is_leaf) {
    skip();
    const bool is_quoted = text_.starts_with('\'');
    std::string text(is_quoted ? take_through('\'') : word());
    while (is_quoted && text_.starts_with('\'')) text += '\'' + std::string(take_through('\''));
    if (takes(':')) word();
    if (!is_leaf && !is_quoted && parse_number(text.substr(0, text.find('/')))) text.clear();
    if (text.empty()) text = fmt::format("#{}", ++unnamed_);
    if (!names_.insert(text).second)
      throw InputError("line {}: two nodes are called '{}'; give each its own name", line_, excerpt(text));
    return text;
  }

  std::string_view text_;
  Table table_ = no_links();
  std::set<std::string> names_;
  Index line_ = 1;
  Index unnamed_ = 0;
};

}  // namespace

bool is_newick(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('[')) text = trimmed(text.substr(text.find(']') + 1));
  return text.starts_with('(') && text.ends_with(';');
}

Table newick_links(std::string_view text) { return NewickReader(text).read(); }

bool is_obo(std::string_view text) {
  return trimmed(text).starts_with("format-version:") || trimmed(text).starts_with("[Term]");
}

Table obo_links(std::string_view text) {
  struct Stanza {
    Index line = 0;
    bool counts = false;
    std::string_view id;
    std::vector<std::string_view> parents;
  };
  std::vector<Stanza> stanzas(1);
  Index relationships = 0;
  for (Index number = 1; !text.empty(); ++number) {
    const size_t end = std::min(text.find('\n'), text.size() - 1) + 1;
    const std::string_view line = trimmed(text.substr(0, end));
    text.remove_prefix(end);
    if (line.starts_with('[')) stanzas.push_back({number, line == "[Term]"});
    Stanza& stanza = stanzas.back();
    const std::string_view tag = line.substr(0, line.find(':') + 1);
    std::string_view value = trimmed(line.substr(tag.size()));
    value = value.substr(0, value.find_first_of(" \t!{"));
    if (tag == "id:") stanza.id = value;
    if (tag == "is_a:") stanza.parents.push_back(value);
    if (tag == "is_obsolete:" && value == "true") stanza.counts = false;
    relationships += tag == "relationship:" ? 1 : 0;
  }
  Table table = no_links();
  for (const auto& [line, counts, id, parents] : stanzas) {
    if (!counts) continue;
    if (id.empty()) throw InputError("line {}: this term has no id; give it one", line);
    if (parents.empty()) add_link(table, line, id, id);
    for (const std::string_view parent : parents) add_link(table, line, id, parent);
  }
  if (relationships > 0)
    table.remarks.left_out.push_back(fmt::format("{} relationship(s) other than is_a", relationships));
  return table;
}

}  // namespace geodesica::io

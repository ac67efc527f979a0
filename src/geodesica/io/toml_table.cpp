#include "geodesica/io/toml_table.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <cmath>

#include "geodesica/core/spelling.h"
#include "geodesica/io/array_file.h"

namespace geodesica::io {
namespace {

std::string as_text(const toml::node& node) {
  if (const auto text = node.value<std::string>()) return *text;
  if (node.is_number()) return fmt::to_string(node.value_or(0.0));
  throw InputError("text is expected; put it in quotes");
}

double as_number(const toml::node& node) {
  if (!node.is_number() || !std::isfinite(node.value_or(0.0)))
    throw InputError("a finite number is expected, without quotes");
  return node.value_or(0.0);
}

std::vector<std::string> as_texts(const toml::node& node) {
  if (!node.is_array()) return {as_text(node)};
  std::vector<std::string> texts;
  for (const toml::node& item : *node.as_array()) texts.push_back(as_text(item));
  return texts;
}

void collect(const toml::node& node, size_t axis, Array& array) {
  const toml::array* list = node.as_array();
  if (list != nullptr && axis == array.shape.size() && array.values.empty()) array.shape.push_back(std::ssize(*list));
  if (list != nullptr ? axis >= array.shape.size() || array.shape[axis] != std::ssize(*list) || list->empty()
                      : axis != array.shape.size()) {
    throw InputError("the lists are empty or differ in length; give each as many numbers");
  }
  if (list == nullptr) return array.values.push_back(as_number(node));
  for (const toml::node& item : *list) collect(item, axis + 1, array);
}

}  // namespace

struct TomlTable::Node {
  toml::table table;
  Path file;
  std::shared_ptr<const Node> root;  ///< Owns `view`, unless this is the root.
  const toml::table* view = &table;

  /// `convert` applied to the key's value.
  template <class Convert>
  auto read(const TomlTable& self, std::string_view key, const Convert& convert) const {
    if (!view->contains(key)) throw InputError("{}: '{}' is missing; add it", self.place(), key);
    return with_place(fmt::format("{}: {}", self.place(key), key), [&] { return convert(*view->get(key)); });
  }
};

TomlTable TomlTable::open(const Path& path) {
  const auto node = std::make_shared<Node>();
  node->file = path;
  try {
    node->table = toml::parse(with_place(path.string(), [&] { return read_file(path); }));
  } catch (const toml::parse_error& error) {
    throw InputError("{}: line {}: {}; correct the TOML and save it as UTF-8", path.string(), error.source().begin.line,
                     error.description());
  }
  return TomlTable(node);
}

bool TomlTable::has(std::string_view key) const { return node_->view->contains(key); }

void TomlTable::allow_only(const std::vector<std::string>& keys) const {
  for (const auto& entry : *node_->view) with_place(place(entry.first), [&] { find_name(entry.first, keys, "key"); });
}

double TomlTable::number(std::string_view key) const { return node_->read(*this, key, as_number); }

std::string TomlTable::text(std::string_view key) const { return node_->read(*this, key, as_text); }

std::vector<std::string> TomlTable::texts(std::string_view key) const { return node_->read(*this, key, as_texts); }

std::vector<std::vector<std::string>> TomlTable::groups(std::string_view key) const {
  return node_->read(*this, key, [](const toml::node& node) {
    if (!node.is_array()) throw InputError("a list of lists is expected, such as [[0, 1], [2]]");
    std::vector<std::vector<std::string>> groups;
    for (const toml::node& item : *node.as_array()) groups.push_back(as_texts(item));
    return groups;
  });
}

Path TomlTable::path(std::string_view key) const { return node_->file.parent_path() / text(key); }

Array TomlTable::array(std::string_view key) const {
  return node_->read(*this, key, [&](const toml::node& node) {
    if (node.is_string()) return read_array(path(key));
    Array array;
    collect(node, 0, array);
    return array;
  });
}

std::vector<TomlTable> TomlTable::tables(std::string_view key) const {
  std::vector<TomlTable> tables;
  const auto add = [&](const toml::node& node) {
    if (!node.is_table()) throw InputError("a table is expected; start it with the line [[{}]]", key);
    tables.push_back(TomlTable(std::make_shared<Node>(toml::table(), node_->file, node_, node.as_table())));
  };
  if (!has(key)) return tables;
  node_->read(*this, key, [&](const toml::node& node) {
    if (!node.is_array()) return add(node);
    for (const toml::node& item : *node.as_array()) add(item);
  });
  return tables;
}

std::string TomlTable::place(std::string_view key) const {
  const toml::node* node = has(key) ? node_->view->get(key) : node_->view;
  return fmt::format("{}: line {}", node_->file.string(), node->source().begin.line);
}

TomlTable open_manifest(const Path& path, int newest) {
  TomlTable manifest = TomlTable::open(path);
  const double format = manifest.number("format");
  if (format < 1 || format > newest) {
    throw InputError("{}: format {}, but this program reads up to {}; upgrade geodesica", manifest.place("format"),
                     format, newest);
  }
  return manifest;
}

}  // namespace geodesica::io

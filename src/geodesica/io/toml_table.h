#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "geodesica/core/array.h"
#include "geodesica/core/error.h"
#include "geodesica/io/file.h"

namespace geodesica::io {

/// A table in a TOML file. Every error names the file and the line.
class TomlTable {
 public:
  [[nodiscard]] static TomlTable open(const Path& path);

  [[nodiscard]] bool has(std::string_view key) const;
  /// Throws for a key that is not among these, and offers the nearest spelling.
  void allow_only(const std::vector<std::string>& keys) const;

  /// Each throws if the key is missing or holds something else. A number counts as text too, as labels do.
  [[nodiscard]] double number(std::string_view key) const;
  [[nodiscard]] std::string text(std::string_view key) const;
  /// A list of texts, or a single one.
  [[nodiscard]] std::vector<std::string> texts(std::string_view key) const;
  /// A list of such lists.
  [[nodiscard]] std::vector<std::vector<std::string>> groups(std::string_view key) const;
  /// A file name, relative to this file.
  [[nodiscard]] Path path(std::string_view key) const;
  /// Nested lists of numbers, or the name of an array file.
  [[nodiscard]] Array array(std::string_view key) const;
  /// [key] or each [[key]]; none if the key is missing.
  [[nodiscard]] std::vector<TomlTable> tables(std::string_view key) const;

  /// "recipe.toml: line 3", for the key or, if it is missing, the table.
  [[nodiscard]] std::string place(std::string_view key = {}) const;

 private:
  struct Node;
  explicit TomlTable(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

  std::shared_ptr<const Node> node_;
};

/// Opens the TOML file at the root of a stored folder. Throws InputError if its `format` is past `newest`.
[[nodiscard]] TomlTable open_manifest(const Path& path, int newest);

}  // namespace geodesica::io

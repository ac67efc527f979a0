#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "geodesica/core/error.h"
#include "geodesica/io/data_file.h"
#include "geodesica/io/dataset.h"

namespace geodesica::io {

/// A tree of named values: a recipe, or the manifest of a stored folder. It is read from TOML or built in code, as in
/// `Settings{{"kind", "cost"}, {"label", "2"}}`. Every error names the key and, for TOML, the file and the line.
class Settings {
 public:
  /// The contents of a file.
  struct File {
    std::string extension;
    std::string bytes;
  };
  using List = std::vector<Settings>;

  /// An empty table.
  Settings() = default;
  /// A table of keys and their values.
  Settings(std::initializer_list<std::pair<const char*, Settings>> entries);
  /// A number.
  Settings(double number) : value_(number) {}
  /// A text.
  Settings(std::string text) : value_(std::move(text)) {}
  /// The same from a literal.
  Settings(const char* text) : value_(text) {}
  /// An array of numbers.
  Settings(Array array) : value_(std::move(array)) {}
  /// The same from a matrix.
  Settings(const Matrix& matrix) : value_(to_array(matrix)) {}
  /// Rows that stay in their stored type.
  Settings(Dataset dataset) : value_(std::move(dataset)) {}
  /// A file that is saved beside the manifest.
  Settings(File file) : value_(std::move(file)) {}
  /// A list of values or of tables.
  Settings(List list) : value_(std::move(list)) {}

  /// Reads a TOML file.
  [[nodiscard]] static Settings open(const Path& toml);
  /// The same, as if the file held `text`.
  [[nodiscard]] static Settings parse(std::string_view text, const Path& toml);
  /// Opens the manifest of a stored folder, which may name only files beside it. Throws InputError if its `format` is
  /// past `newest`.
  [[nodiscard]] static Settings open_manifest(const Path& toml, int newest);
  /// The same for a folder that the user names. `command` is the one that makes such folders.
  [[nodiscard]] static Settings open_folder(const Path& folder, const std::string& manifest, int newest,
                                            std::string_view command);
  /// Writes a folder with the manifest, and a file for each array. It replaces only a folder of the same kind, and
  /// keeps the files in it that the old manifest does not name.
  void save(const Path& folder, const std::string& manifest) const;
  /// Throws what `save` would for this name, so that no long work is wasted.
  static void require_output(const Path& folder, const std::string& manifest);

  /// Replaces each name of a .npy or .onnx file, in all tables, by that file's contents.
  void take_in_files();

  /// Adds the key to a table, or replaces its value.
  void set(const std::string& key, Settings value);
  /// The same for a list of extents.
  void set_shape(const std::string& key, const Shape& shape) { set(key, List(shape.begin(), shape.end())); }
  /// Adds to the list under `key`.
  void append(const std::string& key, Settings value);

  /// A table's keys.
  [[nodiscard]] const std::vector<std::string>& keys() const { return keys_; }
  /// Whether a table has the key.
  [[nodiscard]] bool has(std::string_view key) const;
  /// Whether it has the key, with a number.
  [[nodiscard]] bool has_number(std::string_view key) const;
  /// Whether it has the key, with a text.
  [[nodiscard]] bool has_text(std::string_view key) const;
  /// Throws for a key that is not among these, and offers the nearest spelling.
  void allow_only(const std::vector<std::string>& keys) const;

  /// This and the next ones throw if the key holds something else, or is missing and has no default.
  [[nodiscard]] double number(std::string_view key) const;
  /// A number above 0, with the default `otherwise`.
  [[nodiscard]] double positive(std::string_view key, std::optional<double> otherwise = {}) const;
  /// A whole number from `low` to `high`, with the default `otherwise`.
  [[nodiscard]] Index integer(std::string_view key, Index low, Index high, std::optional<Index> otherwise = {}) const;
  /// A list of extents.
  [[nodiscard]] Shape shape(std::string_view key) const;
  /// A number counts as text too, as labels do.
  [[nodiscard]] std::string text(std::string_view key) const;
  /// The position of the key's text among `names`; 0 if the key is missing.
  [[nodiscard]] size_t choice(std::string_view key, const std::vector<std::string>& names) const;
  /// A list of texts, or a single one.
  [[nodiscard]] std::vector<std::string> texts(std::string_view key) const;
  /// A list of such lists.
  [[nodiscard]] std::vector<std::vector<std::string>> groups(std::string_view key) const;
  /// [key] or each [[key]]; none if the key is missing.
  [[nodiscard]] List tables(std::string_view key) const;

  /// The file that the key names, relative to the TOML file.
  [[nodiscard]] Path path(std::string_view key) const;
  /// The contents of that file. For this and the next ones, the key may also hold the contents themselves.
  [[nodiscard]] std::string bytes(std::string_view key) const;
  /// The numbers of a file, or of nested lists.
  [[nodiscard]] Array array(std::string_view key) const;
  /// Rows of `columns` values. A list of that many numbers is one row.
  [[nodiscard]] Matrix rows(std::string_view key, Index columns) const;
  /// Rows in any form that `read_data` knows.
  [[nodiscard]] Dataset dataset(std::string_view key) const;
  /// The same with the reader's notes, where a table's columns are matched to the `expected` ones.
  [[nodiscard]] Data data(std::string_view key, const Schema& expected) const;

  /// "recipe.toml: line 3: bandwidth"
  [[nodiscard]] std::string place(std::string_view key = {}) const;

 private:
  friend class TomlFormat;

  template <class Convert>
  auto read(std::string_view key, const Convert& convert) const;
  [[nodiscard]] const Settings* find(std::string_view key) const;
  [[nodiscard]] std::string as_text() const;
  [[nodiscard]] std::vector<std::string> as_texts() const;
  void collect(size_t axis, Array& array) const;

  std::variant<std::monostate, double, std::string, Array, Dataset, File, List> value_;
  std::vector<std::string> keys_;  ///< Of a table.
  List entries_;
  std::string digits_;  ///< Of a whole number in a file, which may have more than a double holds.
  Path file_;
  Index line_ = 0;
  bool confined_ = false;  ///< To the folder of `file_`.
};

}  // namespace geodesica::io

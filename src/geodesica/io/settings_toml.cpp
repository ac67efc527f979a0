#include <fmt/format.h>
#include <toml++/toml.h>

#include <set>
#include <sstream>

#include "geodesica/io/array_file.h"
#include "geodesica/io/file.h"
#include "geodesica/io/settings.h"

namespace geodesica::io {

namespace {

constexpr size_t max_toml_bytes = size_t{1} << 26U;
constexpr size_t max_keys = 1000;
constexpr int max_key_dots = 100;

/// The position of the last character of the comment or the string that starts at `i`.
size_t end_of_text(std::string_view text, size_t i) {
  if (text[i] == '#') return std::min(text.find('\n', i), text.size()) - 1;
  const char quote = text[i];
  const std::string mark(text.substr(i).starts_with(std::string(3, quote)) ? 3 : 1, quote);
  for (i += mark.size(); i < text.size() && !text.substr(i).starts_with(mark);)
    i += quote == '"' && text[i] == '\\' ? 2 : 1;
  // A long string may end with quotes of its own.
  return std::min(mark.size() == 3 ? text.find_first_not_of(quote, i) : i + 1, text.size()) - 1;
}

/// toml++ limits the nesting of brackets, but recurses without end on a key such as a.a.a.…
void refuse_deep_keys(std::string_view text, const Path& toml) {
  const auto is_digit = [&](size_t i) { return i < text.size() && text[i] >= '0' && text[i] <= '9'; };
  int dots = 0;
  bool after_comma = true;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '#' || text[i] == '"' || text[i] == '\'') {
      i = end_of_text(text, i);
      continue;
    }
    if (text[i] == '\n') dots = 0;
    if (text[i] == ',') after_comma = true;
    if (text[i] != '.' || i == 0 || text[i - 1] == '.') continue;
    const bool in_number = std::exchange(after_comma, false) && is_digit(i - 1) && is_digit(i + 1);
    if (!in_number && ++dots > max_key_dots)
      throw InputError("{}: line {}: keys are nested past the limit of {} levels; shorten them", toml.string(),
                       1 + std::ranges::count(text.substr(0, i), '\n'), max_key_dots);
  }
}

}  // namespace

/// Turns TOML into settings, and settings into TOML with files beside it.
class TomlFormat {
 public:
  static Settings convert(const toml::node& node, const Path& file) {
    Settings settings;
    if (const toml::table* table = node.as_table()) {
      if (table->size() > max_keys)
        throw InputError("{}: line {}: the table is past the limit of {} keys; remove some", file.string(),
                         node.source().begin.line, max_keys);
      for (const auto& [key, value] : *table) settings.set(std::string(key), convert(value, file));
    } else if (const toml::array* array = node.as_array()) {
      Settings::List list;
      for (const toml::node& item : *array) list.push_back(convert(item, file));
      settings = std::move(list);
    } else if (const auto* whole = node.as_integer()) {
      settings = static_cast<double>(whole->get());
      settings.digits_ = fmt::to_string(whole->get());
    } else if (node.is_number()) {
      settings = node.value_or(0.0);
    } else if (node.is_string() || node.is_boolean()) {
      settings = node.is_string() ? node.value_or("") : node.value_or(false) ? "true" : "false";
    } else {
      throw InputError("{}: line {}: a date has no meaning here; put it in quotes", file.string(),
                       node.source().begin.line);
    }
    settings.file_ = file;
    settings.line_ = node.source().begin.line;
    return settings;
  }

  /// `section` is the table's dotted name, and `prefix` starts the names of its files.
  static std::string table_text(const Settings& table, const Path& folder, const std::string& section,
                                const std::string& prefix) {
    std::string values;
    std::string tables;
    for (const std::string& key : table.keys_) {
      const Settings& entry = *table.find(key);
      const auto* list = std::get_if<Settings::List>(&entry.value_);
      if (entry.value_.index() == 0) {
        tables += fmt::format("\n[{}{}]\n{}", section, key,
                              table_text(entry, folder, section + key + ".", prefix + key + "-"));
      } else if (list != nullptr && !list->empty() && list->front().value_.index() == 0) {
        for (size_t i = 0; i < list->size(); ++i) {
          tables += fmt::format(
              "\n[[{}{}]]\n{}", section, key,
              table_text((*list)[i], folder, section + key + ".", fmt::format("{}{}{}-", prefix, key, i + 1)));
        }
      } else {
        values += fmt::format("{} = {}\n", key, value_text(entry, folder, prefix + key));
      }
    }
    return values + tables;
  }

  static void confine(Settings& settings) {
    settings.confined_ = true;
    auto* list = std::get_if<Settings::List>(&settings.value_);
    for (Settings& item : list != nullptr ? *list : settings.entries_) confine(item);
  }

  /// Every text in the tree; the names of its files are among them.
  static void collect_texts(const Settings& settings, std::set<std::string>& texts) {
    if (const auto* text = std::get_if<std::string>(&settings.value_)) texts.insert(*text);
    const auto* list = std::get_if<Settings::List>(&settings.value_);
    for (const Settings& item : list != nullptr ? *list : settings.entries_) collect_texts(item, texts);
  }

 private:
  static std::string value_text(const Settings& entry, const Path& folder, std::string text) {
    if (const auto* number = std::get_if<double>(&entry.value_)) return fmt::to_string(*number);
    if (const auto* list = std::get_if<Settings::List>(&entry.value_)) {
      std::vector<std::string> items;
      for (const Settings& item : *list)
        items.push_back(value_text(item, folder, fmt::format("{}{}", text, items.size() + 1)));
      return fmt::format("[{}]", fmt::join(items, ", "));
    }
    if (const auto* array = std::get_if<Array>(&entry.value_)) write_array(folder / (text += ".npy"), *array);
    if (const auto* dataset = std::get_if<Dataset>(&entry.value_))
      dataset->save(folder / (text += dataset->pattern() != nullptr ? ".npz" : ".npy"));
    if (const auto* file = std::get_if<Settings::File>(&entry.value_))
      write_file(folder / (text += file->extension), {file->bytes});
    if (const auto* own = std::get_if<std::string>(&entry.value_)) text = *own;
    std::ostringstream quoted;
    quoted << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
    return quoted.str();
  }
};

Settings Settings::open(const Path& toml) {
  const std::string text = with_place(toml.string(), [&] { return read_file(toml); });
  if (text.empty()) throw InputError("{}: the file is empty; save it again", toml.string());
  return parse(text, toml);
}

Settings Settings::parse(std::string_view text, const Path& toml) {
  if (text.size() > max_toml_bytes)
    throw InputError("{}: this is past the limit of 64 MB; keep arrays in .npy files", toml.string());
  refuse_deep_keys(text, toml);
  try {
    return TomlFormat::convert(toml::parse(text), toml);
  } catch (const toml::parse_error& error) {
    throw InputError("{}: line {}: {}; correct the TOML and save it as UTF-8", toml.string(), error.source().begin.line,
                     error.description());
  }
}

Settings Settings::open_manifest(const Path& toml, int newest) {
  Settings manifest = open(toml);
  if (const Index format = manifest.integer("format", 1, 1'000'000); format > newest) {
    throw InputError("{} {}, but this program reads up to {}; upgrade geodesica", manifest.place("format"), format,
                     newest);
  }
  TomlFormat::confine(manifest);
  return manifest;
}

Settings Settings::open_folder(const Path& folder, const std::string& manifest, int newest, std::string_view command) {
  if (!is_regular_file(folder / manifest)) {
    throw InputError("{}: this is no folder with a {}; make one with 'geodesica {}'", folder.string(), manifest,
                     command);
  }
  return open_manifest(folder / manifest, newest);
}

void Settings::require_output(const Path& folder, const std::string& manifest) {
  require_parent_folder(folder.has_filename() ? folder : folder.parent_path());
  if (!exists(folder) || is_vacant(folder)) return;
  if (!is_regular_file(folder / manifest) || !open(folder / manifest).has("format")) {
    throw InputError("{}: this exists and holds something else; choose another name", folder.string());
  }
}

void Settings::save(const Path& folder, const std::string& manifest) const {
  require_output(folder, manifest);
  std::set<std::string> owned;
  if (exists(folder / manifest)) TomlFormat::collect_texts(open(folder / manifest), owned);
  write_folder(folder, manifest, owned,
               [&](const Path& to) { write_file(to / manifest, {TomlFormat::table_text(*this, to, "", "")}); });
}

}  // namespace geodesica::io

#include "geodesica/io/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "geodesica/core/spelling.h"
#include "geodesica/io/data_file.h"
#include "geodesica/io/file.h"
#include "geodesica/io/table_data.h"

namespace geodesica::io {

Settings::Settings(std::initializer_list<std::pair<const char*, Settings>> entries) {
  for (const auto& [key, value] : entries) set(key, value);
}

void Settings::take_in_files() {
  for (size_t i = 0; i < keys_.size(); ++i) {
    auto& value = entries_[i].value_;
    const std::string kind = std::holds_alternative<std::string>(value) ? extension(path(keys_[i])) : "";
    if (kind == ".npy") value = array(keys_[i]);
    if (kind == ".onnx") value = File{kind, bytes(keys_[i])};
  }
  List* list = std::get_if<List>(&value_);
  for (Settings& item : list != nullptr ? *list : entries_) item.take_in_files();
}

void Settings::set(const std::string& key, Settings value) {
  if (!has(key)) {
    keys_.push_back(key);
    entries_.emplace_back();
  }
  entries_[std::ranges::find(keys_, key) - keys_.begin()] = std::move(value);
}

void Settings::append(const std::string& key, Settings value) {
  List list = tables(key);
  list.push_back(std::move(value));
  set(key, std::move(list));
}

const Settings* Settings::find(std::string_view key) const {
  const auto found = std::ranges::find(keys_, key);
  return found == keys_.end() ? nullptr : &entries_[found - keys_.begin()];
}

template <class Convert>
auto Settings::read(std::string_view key, const Convert& convert) const {
  if (!has(key)) throw InputError("{}: this key is missing; add it", place(key));
  return with_place(place(key), [&] { return std::invoke(convert, *find(key)); });
}

bool Settings::has(std::string_view key) const { return find(key) != nullptr; }

bool Settings::has_number(std::string_view key) const {
  return has(key) && std::holds_alternative<double>(find(key)->value_);
}

bool Settings::has_text(std::string_view key) const {
  return has(key) && std::holds_alternative<std::string>(find(key)->value_);
}

void Settings::allow_only(const std::vector<std::string>& keys) const {
  for (size_t i = 0; i < keys_.size(); ++i) with_place(entries_[i].place(), [&] { find_name(keys_[i], keys, "key"); });
}

double Settings::number(std::string_view key) const {
  return read(key, [](const Settings& entry) {
    const double* value = std::get_if<double>(&entry.value_);
    if (value == nullptr || !std::isfinite(*value)) throw InputError("a finite number is expected, without quotes");
    return *value;
  });
}

double Settings::positive(std::string_view key, std::optional<double> otherwise) const {
  if (otherwise && !has(key)) return *otherwise;
  if (number(key) <= 0) throw InputError("{}: {} is not positive; give a number above 0", place(key), number(key));
  return number(key);
}

Index Settings::integer(std::string_view key, Index low, Index high, std::optional<Index> otherwise) const {
  if (otherwise && !has(key)) return *otherwise;
  const double value = number(key);
  if (value != std::floor(value) || value < static_cast<double>(low) || value > static_cast<double>(high)) {
    throw InputError("{}: {} is out of range; give a whole number from {} to {}", place(key), value, low, high);
  }
  return static_cast<Index>(value);
}

Shape Settings::shape(std::string_view key) const {
  const std::vector<double> extents = array(key).values;
  if (!std::ranges::all_of(extents, [](double extent) { return extent >= 1 && extent <= max_elements; })) {
    throw InputError("{}: this is no shape; give whole numbers from 1 on", place(key));
  }
  return {extents.begin(), extents.end()};
}

std::string Settings::as_text() const {
  if (const auto* text = std::get_if<std::string>(&value_)) return *text;
  if (const auto* number = std::get_if<double>(&value_)) return digits_.empty() ? fmt::to_string(*number) : digits_;
  throw InputError("text is expected; put it in quotes");
}

std::vector<std::string> Settings::as_texts() const {
  const List* list = std::get_if<List>(&value_);
  if (list == nullptr) return {as_text()};
  if (list->empty()) throw InputError("the list is empty; name at least one entry");
  std::vector<std::string> texts(list->size());
  std::ranges::transform(*list, texts.begin(), &Settings::as_text);
  return texts;
}

std::string Settings::text(std::string_view key) const { return read(key, &Settings::as_text); }

size_t Settings::choice(std::string_view key, const std::vector<std::string>& names) const {
  return has(key) ? read(key, [&](const Settings& entry) { return find_name(lower_case(entry.as_text()), names, key); })
                  : 0;
}

std::vector<std::string> Settings::texts(std::string_view key) const { return read(key, &Settings::as_texts); }

std::vector<std::vector<std::string>> Settings::groups(std::string_view key) const {
  return read(key, [](const Settings& entry) {
    const List* list = std::get_if<List>(&entry.value_);
    if (list == nullptr) throw InputError("a list of lists is expected, such as [[0, 1], [2]]");
    std::vector<std::vector<std::string>> groups(list->size());
    std::ranges::transform(*list, groups.begin(), &Settings::as_texts);
    return groups;
  });
}

Settings::List Settings::tables(std::string_view key) const {
  if (!has(key)) return {};
  return read(key, [&](const Settings& entry) {
    const List* list = std::get_if<List>(&entry.value_);
    List tables = list != nullptr ? *list : List(1, entry);
    if (std::ranges::any_of(tables, [](const Settings& table) { return table.value_.index() != 0; })) {
      throw InputError("a table is expected; start it with the line [[{}]]", key);
    }
    return tables;
  });
}

Path Settings::path(std::string_view key) const {
  const std::string name = text(key);
  if (find(key)->confined_ && name.find('/') != std::string::npos)
    throw InputError("'{}' is outside the stored folder; move the file into it, and name it alone", name);
  return find(key)->file_.parent_path() / name;
}

std::string Settings::bytes(std::string_view key) const {
  return read(key, [&](const Settings& entry) {
    if (const File* file = std::get_if<File>(&entry.value_)) return file->bytes;
    return with_place(path(key).string(), [&] { return read_file(path(key)); });
  });
}

void Settings::collect(size_t axis, Array& array) const {
  const List* list = std::get_if<List>(&value_);
  const double* number = std::get_if<double>(&value_);
  if (list != nullptr && axis == array.shape.size() && array.values.empty()) array.shape.push_back(std::ssize(*list));
  if (number != nullptr && std::isfinite(*number) && axis == array.shape.size()) return array.values.push_back(*number);
  if (list == nullptr || axis >= array.shape.size() || array.shape[axis] != std::ssize(*list) || list->empty()) {
    throw InputError("a file's name or lists of finite numbers are expected; give each list as many");
  }
  for (const Settings& item : *list) item.collect(axis + 1, array);
}

Array Settings::array(std::string_view key) const {
  return read(key, [&](const Settings& entry) {
    if (const Array* array = std::get_if<Array>(&entry.value_)) return *array;
    if (std::holds_alternative<std::string>(entry.value_)) return read_point_file(path(key)).array;
    Array array;
    entry.collect(0, array);
    return array;
  });
}

Matrix Settings::rows(std::string_view key, Index columns) const {
  Array values = array(key);
  if (std::ssize(values.values) == columns) values.shape = {1, columns};
  Matrix matrix = to_matrix(values);
  if (matrix.cols() != columns || matrix.rows() == 0 || !matrix.allFinite()) {
    throw InputError("{}: the shape is {}; give rows of {} finite values", place(key), to_string(values.shape),
                     columns);
  }
  return matrix;
}

Dataset Settings::dataset(std::string_view key) const { return data(key, {}).rows; }

Data Settings::data(std::string_view key, const Schema& expected) const {
  if (has(key) && std::holds_alternative<Dataset>(find(key)->value_)) return {std::get<Dataset>(find(key)->value_)};
  if (has(key) && std::holds_alternative<std::string>(find(key)->value_)) {
    return with_place(place(key), [&] { return read_data(path(key), {.columns = {.expected = expected}}); });
  }
  Array values = array(key);
  if (values.shape.empty()) values.shape = {1};
  return {Dataset({values.shape, {values.values.begin(), values.values.end()}})};
}

std::string Settings::place(std::string_view key) const {
  const Settings& at = has(key) ? *find(key) : *this;
  const std::string line = at.file_.empty() ? "settings" : fmt::format("{}: line {}", at.file_.string(), at.line_);
  return key.empty() ? line : at.file_.empty() ? std::string(key) : fmt::format("{}: {}", line, key);
}

}  // namespace geodesica::io

#include "geodesica/io/schema_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "geodesica/io/array_file.h"
#include "geodesica/io/cells.h"
#include "geodesica/io/dates.h"
#include "geodesica/io/file.h"
#include "geodesica/io/table_data.h"

namespace geodesica::io {
namespace {

char table_separator(const Path& path) {
  return extension(path) == ".csv" ? ',' : extension(path) == ".tsv" ? '\t' : ' ';
}

std::string spelled_cell(const std::string& text, char separator) {
  const std::string cell = csv_text(text);
  return cell.starts_with('"') || (!cell.empty() && cell.find(separator) == std::string::npos) ? cell
                                                                                               : '"' + cell + '"';
}

template <class T>
void write_table(const Path& path, const BasicArray<T>& cells, const Schema& schema) {
  require_array_output(path);
  const char separator = table_separator(path);
  std::string text;
  for (const std::string& name : schema.names()) text += spelled_cell(name, separator) + separator;
  if (!text.empty()) text.back() = '\n';
  for (auto cell = cells.values.begin(); cell != cells.values.end(); text.back() = '\n') {
    for (const Column& column : schema.columns) {
      const T value = *cell++;
      text += value >= 0 && value < static_cast<T>(column.categories.size())
                  ? spelled_cell(column.categories[static_cast<size_t>(value)], separator)
              : column.calendar != Calendar::none ? spelled_cell(date_text(value, column.calendar), separator)
                                                  : fmt::format("{:#}", value);
      text += separator;
    }
  }
  write_file(path, {text});
}

}  // namespace

void store_schema(Settings& manifest, const std::string& key, const Schema& schema) {
  if (schema.columns.empty()) return;
  std::vector<std::string> names;
  std::vector<std::string> categories;
  Array counts{{std::ssize(schema.columns)}};
  Array calendars = counts;
  for (const Column& column : schema.columns) {
    names.push_back(column.name);
    categories.insert(categories.end(), column.categories.begin(), column.categories.end());
    counts.values.push_back(static_cast<double>(column.categories.size()));
    calendars.values.push_back(static_cast<double>(column.calendar));
  }
  Settings table{{"names", Settings::File{".csv", stored_texts(names)}}};
  if (schema.takes_missing) table.set("missing", "allowed");
  if (!categories.empty()) {
    table.set("counts", counts);
    table.set("categories", Settings::File{".csv", stored_texts(categories)});
  }
  if (std::ranges::max(calendars.values) > 0) table.set("calendars", calendars);
  if (schema.origin.size() > 0) table.set("origin", Matrix(schema.origin));
  manifest.set(key, table);
}

Schema stored_schema(const Settings& manifest, std::string_view key, std::optional<Index> width) {
  if (!manifest.has(key)) return {};
  const Settings table = manifest.tables(key).at(0);
  const auto texts = [&](const char* name) {
    const std::string bytes = table.bytes(name);
    return with_place(table.place(name), [&] { return parse_stored_texts(bytes); });
  };
  Schema schema{.takes_missing = table.choice("missing", {"refused", "allowed"}) == 1};
  for (std::string& name : texts("names")) schema.columns.push_back({std::move(name)});
  if (table.has("categories")) {
    const std::vector<std::string> categories = texts("categories");
    const Matrix counts = table.rows("counts", std::ssize(schema.columns));
    auto next = categories.begin();
    for (Index i = 0; Column & column : schema.columns) {
      const auto count = static_cast<Index>(std::clamp<double>(counts(0, i++), 0, categories.end() - next));
      column.categories.assign(next, next + count);
      next += count;
    }
  }
  const Matrix calendars = table.has("calendars") ? table.rows("calendars", std::ssize(schema.columns)) : Matrix();
  for (Index i = 0; i < calendars.cols(); ++i)
    schema.columns[i].calendar =
        static_cast<Calendar>(std::clamp(calendars(0, i), 0.0, static_cast<double>(Calendar::time)));
  if (table.has("origin")) schema.origin = table.rows("origin", schema.width()).row(0);
  if (schema.columns.empty() || (width && schema.width() != *width))
    throw InputError("{}: the columns do not fit the model; copy or fit it again", manifest.place(key));
  return schema;
}

template <class T>
void write_rows(const Path& path, const BasicArray<T>& values, const Schema& schema) {
  if (schema.columns.empty() || extension(path) == ".npy") return write_array(path, values);
  using Rows = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Array exact = to_array(schema.cells_of(
      Eigen::Map<const Rows>(values.values.data(), values.shape[0], schema.width()).template cast<double>()));
  const BasicArray<T> cells{exact.shape, {exact.values.begin(), exact.values.end()}};
  write_table(path, cells, schema);
}

void write_cells(const Path& path, const Array& cells, const Schema& schema) {
  schema.columns.empty() || extension(path) == ".npy" ? write_array(path, cells) : write_table(path, cells, schema);
}

void write_changed_rows(const Path& path, const CellTable& given, const Schema& schema,
                        const std::vector<Index>& sources, const Matrix& cells, const std::vector<std::string>& marks) {
  require_array_output(path);
  const char separator = table_separator(path);
  std::string text;
  std::vector<std::string> line;
  const auto end_line = [&] {
    for (const std::string& cell : std::exchange(line, {})) text += spelled_cell(cell, separator) + separator;
    text.back() = '\n';
  };
  if (given.table.named) {
    for (const Cells& column : given.table.columns) line.push_back(column.name);
    if (!marks.empty()) line.emplace_back("counterfactual_status");
    end_line();
  }
  for (Index i = 0; const Index source : sources) {
    for (const Cells& column : given.table.columns) line.push_back(column.text(source));
    for (Index j = 0; j < cells.cols(); ++j) {
      const std::vector<std::string>& categories = schema.columns[j].categories;
      const double cell = cells(i, j);
      std::string& own = line[given.columns[j]];
      // A number with a decimal comma or a thousands mark is spelled anew, so that the file has one convention.
      const bool is_plain = !categories.empty() || !is_number(own) || parse_number(own) == cell;
      if (!std::isfinite(cell) || (cell == given.cells(source, j) && is_plain)) continue;
      const Calendar calendar = schema.columns[j].calendar;
      own = !categories.empty()          ? categories[static_cast<size_t>(cell)]
            : calendar == Calendar::none ? fmt::to_string(cell)
                                         : date_text(cell, calendar);
    }
    if (!marks.empty()) line.push_back(marks[i]);
    end_line();
    ++i;
  }
  write_file(path, {text});
}

template void write_rows(const Path&, const Array&, const Schema&);
template void write_rows(const Path&, const FloatArray&, const Schema&);

}  // namespace geodesica::io

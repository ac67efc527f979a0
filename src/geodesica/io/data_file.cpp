#include "geodesica/io/data_file.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/spelling.h"
#include "geodesica/io/archive.h"
#include "geodesica/io/array_file.h"
#include "geodesica/io/file.h"
#include "geodesica/io/idx.h"
#include "geodesica/io/image_folder.h"
#include "geodesica/io/label_table.h"
#include "geodesica/io/matrix_market.h"
#include "geodesica/io/sparse_npz.h"
#include "geodesica/io/table_data.h"
#include "geodesica/io/text.h"

namespace geodesica::io {
namespace {

Dataset npy_rows(std::shared_ptr<const void> owner, std::string_view bytes, bool exact) {
  const NpyView view = view_npy(bytes);
  if (view.fortran_order && view.shape.size() > 1)
    return exact ? Dataset::of_doubles(parse_npy<double>(bytes)) : Dataset(parse_npy<float>(bytes));
  return {std::move(owner), view.bytes, view.type, view.shape};
}

/// The first of the `usual` names that the file has, in any letter case.
std::string find_array(const Npz& file, std::initializer_list<const char*> usual) {
  for (const char* name : usual) {
    const auto found = std::ranges::find(file.names(), name, lower_case);
    if (found != file.names().end()) return *found;
  }
  return {};
}

Data read_npz(const Path& path, std::string name, const DataOptions& options) {
  std::string label_name = options.columns.label;
  const Npz file(path);
  const bool sparse = name.empty() && holds_sparse(file);
  if (name.empty()) {
    name =
        file.names().size() == 1 ? file.names()[0] : find_array(file, {"x", "data", "images", "features", "x_train"});
    if (label_name.empty() && file.names().size() > 1) {
      label_name = lower_case(name) == "x_train" ? find_array(file, {"y_train"})
                                                 : find_array(file, {"y", "labels", "label", "target"});
    }
  }
  if (name.empty())
    throw InputError("the arrays are '{}'; name one, as in {}:NAME", fmt::join(file.names(), "', '"),
                     path.filename().string());
  const auto dense = [&] {
    const auto bytes = std::make_shared<std::string>(file.read(name));
    return Data{with_place(name, [&] { return npy_rows(bytes, *bytes, options.exact); })};
  };
  Data data = sparse ? read_sparse_npz(file, options.exact) : dense();
  if (label_name.empty()) return data;
  const std::string labels = file.read(label_name);
  data.labels = with_place(label_name, [&] { return labels_of(view_npy(labels), data.rows.rows()); });
  data.notes.push_back({fmt::format("the array '{}' is read as data, and '{}' as labels", name, label_name)});
  return data;
}

void require_no_columns(const DataOptions& options) {
  if (!options.columns.label.empty() || !options.columns.ignored.empty())
    throw InputError("an array has no named columns; give its labels with {}", option("labels"));
}

Data read_any(const Path& path, const DataOptions& options) {
  const Path matrix = is_directory(path) ? find_matrix_market(path) : path;
  if (is_directory(path) && matrix.empty()) return read_image_folder(path, options.image_size);
  if (options.image_size != 0)
    throw InputError("only a folder of pictures can be resized; leave {} out", option("image-size"));
  if (names_matrix_market(matrix) && is_regular_file(matrix)) {
    const auto read = [&] { return read_matrix_market(matrix, options.columns, options.exact); };
    return matrix == path ? read() : with_place(matrix.filename().string(), read);
  }
  const std::string text = path.string();
  if (const size_t at = lower_case(text).rfind(".npz:"); at != std::string::npos && !exists(path)) {
    return read_npz(text.substr(0, at + 4), text.substr(at + 5), options);
  }
  if (extension(path) == ".npz") return read_npz(path, "", options);

  std::shared_ptr<const void> owner;
  std::string_view bytes;
  if (extension(path) == ".gz" || !is_regular_file(path)) {
    const auto inflated = std::make_shared<std::string>(read_inflated(path));
    std::tie(owner, bytes) = std::pair(inflated, std::string_view(*inflated));
  } else {
    const auto mapped = std::make_shared<MappedFile>(path);
    std::tie(owner, bytes) = std::pair(mapped, mapped->bytes());
  }
  if (!is_idx(bytes) && !is_npy(bytes) && !is_matrix_market(bytes) && extension(path) != ".npy")
    return parse_data(bytes, options.columns, options.exact);
  require_no_columns(options);
  if (is_matrix_market(bytes)) return parse_matrix_market(bytes, options.exact);
  if (!is_idx(bytes)) return {npy_rows(owner, bytes, options.exact)};
  const NpyView view = view_idx(bytes);
  return {{owner, view.bytes, view.type, view.shape}};
}

/// An array has no categories, but may have NaN for a missing value.
void allow_missing(Data& data, const std::vector<std::string>& categorical) {
  if (categorical != std::vector<std::string>{"auto"} || data.rows.row_shape().size() > 1 ||
      data.rows.pattern() != nullptr) {
    throw InputError("only a table has columns of categories; save it as CSV, or leave {} out", option("categorical"));
  }
  data.schema = {std::vector<Column>(data.rows.row_size()), true};
}

void keep_classes(Data& data, const std::vector<std::string>& classes) {
  const std::vector<Index> rows = rows_of_classes(data.labels, classes);
  data.rows = data.rows.select(rows);
  for (size_t i = 0; i < rows.size() && !data.ids.empty(); ++i) data.ids[i] = data.ids[rows[i]];
  data.ids.resize(std::min(data.ids.size(), rows.size()));
  std::erase_if(data.labels, [&](const std::string& label) { return std::ranges::count(classes, label) == 0; });
}

}  // namespace

Data read_data(const Path& path, const DataOptions& options) {
  Data data = with_place(path.string(), [&] { return read_any(path, options); });
  if (!data.schema.takes_missing && !options.columns.categorical.empty())
    with_place(path.string(), [&] { allow_missing(data, options.columns.categorical); });
  if (!options.labels.empty())
    data.labels = read_labels(options.labels, data.rows.rows(), data.ids, options.columns.encoding);
  if (const std::string note = note_on_look_alikes(data.labels); !note.empty())
    data.notes.push_back(
        {fmt::format("in {}, {}", options.labels.empty() ? "the labels" : options.labels.string(), note),
         Severity::warning});
  if (!options.classes.empty()) with_place("--classes", [&] { keep_classes(data, options.classes); });
  return data;
}

}  // namespace geodesica::io

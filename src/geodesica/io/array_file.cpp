#include "geodesica/io/array_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "geodesica/core/error.h"
#include "geodesica/io/archive.h"
#include "geodesica/io/file.h"
#include "geodesica/io/idx.h"
#include "geodesica/io/label_table.h"
#include "geodesica/io/matrix_market.h"
#include "geodesica/io/npy.h"
#include "geodesica/io/numbers.h"
#include "geodesica/io/table_data.h"

namespace geodesica::io {
namespace {

bool holds_npy(const Path& path, std::string_view bytes) { return is_npy(bytes) || extension(path) == ".npy"; }

Array finite_npy(std::string_view bytes) {
  Array array = parse_npy<double>(bytes);
  if (array.values.empty()) throw InputError("the array {} is empty; give at least one row", to_string(array.shape));
  const auto bad = std::ranges::find_if(array.values, [](double value) { return !std::isfinite(value); });
  if (bad != array.values.end()) {
    Shape place = row_major_strides(array.shape);
    for (size_t i = 0; i < place.size(); ++i) place[i] = (bad - array.values.begin()) / place[i] % array.shape[i];
    throw InputError("the value at [{}] is {}; remove that row or replace the value", fmt::join(place, ", "),
                     std::isnan(*bad) ? "NaN" : "infinite");
  }
  return array;
}

Array filled_in(const Dataset& rows) {
  rows.require_finite();
  return to_array(rows.read_exactly());
}

/// The separator of a text format, or 0 for .npy.
char separator_for(const Path& path) {
  const std::string kind = extension(path);
  if (kind == ".npy") return 0;
  if (kind == ".csv") return ',';
  if (kind == ".tsv") return '\t';
  if (kind == ".txt") return ' ';
  throw InputError("{}: unknown kind of output; end the name with .npy, .csv, .tsv or .txt", path.string());
}

}  // namespace

Points read_point_file(const Path& path, const Schema& expected) {
  return with_place(path.string(), [&]() -> Points {
    const std::string bytes = read_file(path);
    if (is_matrix_market(bytes)) return {filled_in(parse_matrix_market(bytes, true).rows)};
    return holds_npy(path, bytes) ? Points{finite_npy(bytes)} : parse_points(bytes, {.expected = expected});
  });
}

std::vector<std::string> read_labels(const Path& path, Index count, const std::vector<std::string>& ids,
                                     const std::string& encoding) {
  return with_place(path.string(), [&] {
    const std::string bytes = read_inflated(path);
    if (is_idx(bytes)) return labels_of(view_idx(bytes), count);
    return holds_npy(path, bytes) ? labels_of(view_npy(bytes), count) : parse_labels(bytes, count, ids, encoding);
  });
}

template <class T>
void write_array(const Path& path, const Shape& shape, std::span<const T> values) {
  const char separator = separator_for(path);
  if (separator == 0)
    return write_file(path, {npy_header(shape, std::is_integral_v<T> ? "<i8"
                                               : sizeof(T) == 4      ? "<f4"
                                                                     : "<f8"),
                             io::as_bytes(values)});
  const Index columns = shape.empty() ? 1 : element_count(std::span(shape).subspan(1));
  std::string text;
  for (Index i = 0; i < std::ssize(values); ++i) {
    fmt::format_to(std::back_inserter(text), "{:#}{}", values[i], (i + 1) % columns == 0 ? '\n' : separator);
  }
  write_file(path, {text});
}

template void write_array(const Path&, const Shape&, std::span<const double>);
template void write_array(const Path&, const Shape&, std::span<const float>);
template void write_array(const Path&, const Shape&, std::span<const Index>);

void require_array_output(const Path& path) {
  separator_for(path);
  require_parent_folder(path);
}

}  // namespace geodesica::io

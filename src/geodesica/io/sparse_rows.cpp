#include "geodesica/io/sparse_rows.h"

#include <algorithm>
#include <numeric>

#include "geodesica/core/error.h"
#include "geodesica/io/numbers.h"

namespace geodesica::io {
namespace {

/// Rows and columns take memory even if they are empty, and so even if the file is tiny.
constexpr Index max_sparse_side = Index{1} << 24;

bool ascends(std::span<const std::int32_t> columns) {
  return std::ranges::adjacent_find(columns, std::greater_equal()) == columns.end();
}

/// Sorts each row by column, and adds up the values at one place. Gives the number of entries that this removes.
template <class T>
Index make_canonical(std::vector<Index>& starts, std::vector<std::int32_t>& columns, std::vector<T>& values) {
  std::vector<std::pair<std::int32_t, T>> entries;
  Index end = 0;
  for (size_t row = 0; row + 1 < starts.size(); ++row) {
    entries.clear();
    for (Index i = std::exchange(starts[row], end); i < starts[row + 1]; ++i)
      entries.emplace_back(columns[i], values[i]);
    const auto by_column = [](const auto& a, const auto& b) { return a.first < b.first; };
    if (!std::ranges::is_sorted(entries, by_column)) std::ranges::stable_sort(entries, by_column);
    for (const auto& [column, value] : entries) {
      if (end > starts[row] && columns[end - 1] == column) {
        values[end - 1] += value;
      } else {
        columns[end] = column;
        values[end++] = value;
      }
    }
  }
  columns.resize(end);
  values.resize(end);
  return std::exchange(starts.back(), end) - end;
}

template <class T>
Data gather_as(const Shape& shape, const std::function<void(const EntrySink&)>& visit) {
  require_sparse_shape(shape);
  const Index rows = shape[0];
  const Index width = element_count(std::span(shape).subspan(1));
  const auto visit_nonzero = [&](const auto& take) {
    visit([&](Index row, Index column, double value) {
      if (row < 0 || row >= rows || column < 0 || column >= width) {
        throw InputError("an entry at [{}, {}] lies outside the shape {}; save the matrix again", row, column,
                         to_string(shape));
      }
      if (value != 0) take(row, column, value);
    });
  };
  std::vector<Index> starts(rows + 1);
  visit_nonzero([&](Index row, Index /*column*/, double /*value*/) { ++starts[row + 1]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  if (starts.back() > max_elements)
    throw InputError("{} entries are past the limit of {}; give fewer rows", starts.back(), max_elements);

  const auto columns = std::make_shared<std::vector<std::int32_t>>(starts.back());
  const auto values = std::make_shared<std::vector<T>>(starts.back());
  std::vector<Index> next = starts;
  visit_nonzero([&](Index row, Index column, double value) {
    if (next[row] == starts[row + 1]) throw InputError("the file changed while it was read; try again");
    (*columns)[next[row]] = static_cast<std::int32_t>(column);
    (*values)[next[row]++] = static_cast<T>(value);
  });
  const Index repeats = make_canonical(starts, *columns, *values);

  Data data{{values,
             as_bytes(*values),
             {NumberType::Kind::real, sizeof(T)},
             shape,
             std::make_shared<SparsePattern>(SparsePattern{std::move(starts), *columns, columns})}};
  data.notes = {{describe_sparse(data.rows), Severity::info}};
  if (repeats > 0) data.notes[0].text += fmt::format("; entries that repeat a place are added up ({})", repeats);
  return data;
}

}  // namespace

bool SparsePattern::is_canonical(const Shape& shape, Index count) const {
  if (std::ssize(starts) != shape[0] + 1 || starts[0] != 0 || starts.back() != count || std::ssize(columns) != count ||
      !std::ranges::is_sorted(starts)) {
    return false;
  }
  const Index width = element_count(std::span(shape).subspan(1));
  for (Index row = 0; row < shape[0]; ++row) {
    const std::span<const std::int32_t> own = of(row);
    if (!own.empty() && !(own.front() >= 0 && own.back() < width && ascends(own))) return false;
  }
  return true;
}

std::shared_ptr<const SparsePattern> SparsePattern::select(std::span<const Index> rows) const {
  std::vector<Index> new_starts{0};
  for (const Index row : rows) new_starts.push_back(new_starts.back() + std::ssize(of(row)));
  const auto copy = std::make_shared<std::vector<std::int32_t>>();
  copy->reserve(new_starts.back());
  for (const Index row : rows) copy->insert(copy->end(), of(row).begin(), of(row).end());
  return std::make_shared<SparsePattern>(SparsePattern{std::move(new_starts), *copy, copy});
}

void require_sparse_shape(const Shape& shape) {
  if (shape.size() < 2 || std::ranges::min(shape) < 1) {
    throw InputError("the sparse matrix has the shape {}; give it a row for each point, and at least one column",
                     to_string(shape));
  }
  if (std::max(shape[0], element_count(std::span(shape).subspan(1))) > max_sparse_side) {
    throw InputError("the shape {} is past the limit of {} rows or columns; leave out the empty ones", to_string(shape),
                     max_sparse_side);
  }
}

Data gather_sparse(const Shape& shape, const std::function<void(const EntrySink&)>& visit, bool exact) {
  return exact ? gather_as<double>(shape, visit) : gather_as<float>(shape, visit);
}

std::string describe_sparse(const Dataset& rows) {
  const SparsePattern& pattern = *rows.pattern();
  const double share = static_cast<double>(pattern.columns.size()) / static_cast<double>(rows.rows() * rows.row_size());
  std::string text = fmt::format("a sparse matrix of {} rows and {} columns, {:.3g}% filled", rows.rows(),
                                 rows.row_size(), 100 * share);
  Index empty = 0;
  for (Index row = 0; row < rows.rows(); ++row) empty += pattern.of(row).empty() ? 1 : 0;
  return empty == 0 ? text : fmt::format("{}; {} row(s) hold only zeros", text, empty);
}

}  // namespace geodesica::io

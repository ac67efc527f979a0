#include "geodesica/io/dataset.h"

#include <algorithm>
#include <cmath>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/io/data_file.h"
#include "geodesica/io/file.h"
#include "geodesica/io/npy.h"
#include "geodesica/io/numbers.h"
#include "geodesica/io/sparse_npz.h"
#include "geodesica/io/sparse_rows.h"

namespace geodesica::io {
namespace {

/// The bytes of the values that a row stores.
std::string_view stored_row(const Dataset& data, Index row) {
  if (const SparsePattern* pattern = data.pattern())
    return data.bytes().substr(pattern->starts[row] * data.type().bytes, pattern->of(row).size() * data.type().bytes);
  const Index size = std::ssize(data.bytes()) / data.rows();
  return data.bytes().substr(row * size, size);
}

template <class T>
void decode_row(const Dataset& data, Index row, T* out) {
  decode_numbers(stored_row(data, row), data.type(), out);
  if (data.pattern() == nullptr) return;
  // Columns ascend, so no value's place lies before it, and the values can be spread from the last one back.
  const std::span<const std::int32_t> columns = data.pattern()->of(row);
  std::fill(out + columns.size(), out + data.row_size(), T{0});
  for (size_t i = columns.size(); i-- > 0;) out[columns[i]] = std::exchange(out[i], T{0});
}

template <class Values>
Values decode_rows(const Dataset& data, std::span<const Index> rows) {
  if (std::ssize(rows) * data.row_size() > max_elements) {
    throw InputError("{} rows of {} values are past the limit of {} once the zeros are filled in; give fewer rows",
                     rows.size(), data.row_size(), max_elements);
  }
  Values values(rows.size(), data.row_size());
  for (Index i = 0; i < values.rows(); ++i) decode_row(data, rows[i], values.row(i).data());
  return values;
}

}  // namespace

Dataset::Dataset(FloatArray array) : shape_(std::move(array.shape)) {
  const auto values = std::make_shared<std::vector<float>>(std::move(array.values));
  owner_ = values;
  bytes_ = as_bytes(*values);
}

Dataset::Dataset(std::shared_ptr<const void> owner, std::string_view bytes, NumberType type, Shape shape)
    : owner_(std::move(owner)), bytes_(bytes), type_(type), shape_(std::move(shape)) {
  if (shape_.empty() || element_count(shape_) == 0) {
    throw InputError("the array {} has no rows; give one row for each point", to_string(shape_));
  }
  static_cast<void>(
      decode_numbers<float>(bytes_.substr(0, type_.bytes), type_));  // Refuses a type that holds no numbers.
}

Dataset::Dataset(std::shared_ptr<const void> owner, std::string_view bytes, NumberType type, Shape shape,
                 std::shared_ptr<const SparsePattern> pattern)
    : owner_(std::move(owner)), bytes_(bytes), type_(type), shape_(std::move(shape)), pattern_(std::move(pattern)) {
  require_sparse_shape(shape_);
  static_cast<void>(decode_numbers<float>({}, type_));
  if (!pattern_->is_canonical(shape_, std::ssize(bytes_) / type_.bytes))
    throw InputError("the sparse matrix has entries outside its shape or out of order; build it again");
}

Dataset Dataset::of(FloatMatrix rows) {
  const auto owner = std::make_shared<FloatMatrix>(std::move(rows));
  return {owner,
          {reinterpret_cast<const char*>(owner->data()), owner->size() * sizeof(float)},
          {NumberType::Kind::real, 4},
          {owner->rows(), owner->cols()}};
}

Dataset Dataset::of_doubles(Array array) {
  const auto values = std::make_shared<std::vector<double>>(std::move(array.values));
  return {values, as_bytes(*values), {NumberType::Kind::real, 8}, std::move(array.shape)};
}

Dataset Dataset::open(const Path& path) { return read_data(path).rows; }

Dataset Dataset::select(std::span<const Index> rows) const {
  if (shape_[0] == 0) throw InputError("there is no data; give one row for each point");
  Index size = 0;
  for (const Index row : rows) size += std::ssize(stored_row(*this, row));
  const auto copy = std::make_shared<std::string>();
  copy->reserve(size);
  for (const Index row : rows) copy->append(stored_row(*this, row));
  Shape shape = shape_;
  shape[0] = std::ssize(rows);
  if (pattern_) return {copy, *copy, type_, shape, pattern_->select(rows)};
  return {copy, *copy, type_, shape};
}

void Dataset::save(const Path& path) const {
  if (pattern_) return write_sparse_npz(path, *this);
  write_file(path, {npy_header(shape_, npy_descriptor(type_)), bytes_});
}

void Dataset::read(Index row, float* out) const { decode_row(*this, row, out); }

FloatMatrix Dataset::read(std::span<const Index> rows) const { return decode_rows<FloatMatrix>(*this, rows); }

FloatMatrix Dataset::read(Index first, Index count) const { return read(index_range(first, first + count)); }

Matrix Dataset::read_exactly(std::span<const Index> rows) const { return decode_rows<Matrix>(*this, rows); }

Matrix Dataset::read_exactly() const { return read_exactly(index_range(0, rows())); }

void Dataset::require_finite() const {
  if (type_.kind != NumberType::Kind::real) return;
  std::vector<float> values;
  for (Index row = 0; row < rows(); ++row) {
    const std::string_view stored = stored_row(*this, row);
    values.resize(stored.size() / type_.bytes);
    decode_numbers(stored, type_, values.data());
    const auto bad = std::ranges::find_if(values, [](float value) { return !std::isfinite(value); });
    if (bad == values.end()) continue;
    const Index place = bad - values.begin();
    throw InputError("the value at [{}, {}] is {}; remove that row or replace the value", row,
                     pattern_ ? pattern_->of(row)[place] : place, std::isnan(*bad) ? "NaN" : "infinite");
  }
}

}  // namespace geodesica::io

#include "geodesica/io/dataset.h"

#include <algorithm>
#include <cmath>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/io/data_file.h"
#include "geodesica/io/file.h"
#include "geodesica/io/npy.h"
#include "geodesica/io/numbers.h"

namespace geodesica::io {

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
  const Index size = std::ssize(bytes_) / shape_[0];
  const auto copy = std::make_shared<std::string>();
  copy->reserve(rows.size() * size);
  for (const Index row : rows) copy->append(bytes_.substr(row * size, size));
  Shape shape = shape_;
  shape[0] = std::ssize(rows);
  return {copy, *copy, type_, shape};
}

void Dataset::save(const Path& path) const {
  const char kind = type_.kind == NumberType::Kind::real             ? 'f'
                    : type_.kind == NumberType::Kind::signed_integer ? 'i'
                                                                     : 'u';
  write_file(path,
             {npy_header(shape_, fmt::format("{}{}{}", type_.big_endian ? '>' : '<', kind, type_.bytes)), bytes_});
}

void Dataset::read(Index row, float* out) const {
  const Index size = std::ssize(bytes_) / rows();
  decode_numbers(bytes_.substr(row * size, size), type_, out);
}

FloatMatrix Dataset::read(std::span<const Index> rows) const {
  FloatMatrix values(rows.size(), row_size());
  for (Index i = 0; i < values.rows(); ++i) read(rows[i], values.row(i).data());
  return values;
}

FloatMatrix Dataset::read(Index first, Index count) const { return read(index_range(first, first + count)); }

Matrix Dataset::read_exactly(std::span<const Index> rows) const {
  const Index size = std::ssize(bytes_) / shape_[0];
  Matrix values(rows.size(), row_size());
  for (Index i = 0; i < values.rows(); ++i)
    decode_numbers(bytes_.substr(rows[i] * size, size), type_, values.row(i).data());
  return values;
}

void Dataset::require_finite() const {
  if (type_.kind != NumberType::Kind::real) return;
  std::vector<float> values(row_size());
  for (Index row = 0; row < rows(); ++row) {
    read(row, values.data());
    const auto bad = std::ranges::find_if(values, [](float value) { return !std::isfinite(value); });
    if (bad == values.end()) continue;
    throw InputError("the value at [{}, {}] is {}; remove that row or replace the value", row, bad - values.begin(),
                     std::isnan(*bad) ? "NaN" : "infinite");
  }
}

}  // namespace geodesica::io

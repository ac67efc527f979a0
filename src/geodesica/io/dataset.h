#pragma once

#include <memory>
#include <span>

#include "geodesica/core/matrix.h"
#include "geodesica/io/number_type.h"
#include "geodesica/io/path.h"

namespace geodesica::io {

struct SparsePattern;

/// Rows of numbers that stay in the type and the place in which they are stored. Copies share them.
class Dataset {
 public:
  Dataset() = default;
  /// The first axis counts the rows.
  explicit Dataset(FloatArray array);
  /// Flat rows of float32 values.
  [[nodiscard]] static Dataset of(FloatMatrix rows);
  /// Keeps all the digits of float64 values, for `read_exactly`.
  [[nodiscard]] static Dataset of_doubles(Array array);
  /// `bytes` holds an array of `shape` in row-major order, and lives as long as `owner`.
  Dataset(std::shared_ptr<const void> owner, std::string_view bytes, NumberType type, Shape shape);
  /// Sparse rows: `bytes` holds only the values to which `pattern` gives a place, and all others are 0.
  Dataset(std::shared_ptr<const void> owner, std::string_view bytes, NumberType type, Shape shape,
          std::shared_ptr<const SparsePattern> pattern);

  /// Any form that `read_data` knows, without its labels.
  [[nodiscard]] static Dataset open(const Path& path);
  /// As a .npy file, in the stored type; sparse rows as SciPy's .npz.
  void save(const Path& path) const;

  /// A copy of some rows.
  [[nodiscard]] Dataset select(std::span<const Index> rows) const;

  /// The stored values, in row-major order.
  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  /// The type of each stored value.
  [[nodiscard]] NumberType type() const { return type_; }
  /// Null unless the rows are sparse.
  [[nodiscard]] const SparsePattern* pattern() const { return pattern_.get(); }
  /// The length of the first axis.
  [[nodiscard]] Index rows() const { return shape_[0]; }
  /// The values in one row.
  [[nodiscard]] Index row_size() const { return element_count(row_shape()); }
  /// All axes but the first.
  [[nodiscard]] Shape row_shape() const { return {shape_.begin() + 1, shape_.end()}; }

  /// Writes one row's values to `out`.
  void read(Index row, float* out) const;
  /// Those rows, flat and as float32: (rows, row_size).
  [[nodiscard]] FloatMatrix read(std::span<const Index> rows) const;
  /// The same for `count` rows from `first` on.
  [[nodiscard]] FloatMatrix read(Index first, Index count) const;
  /// With all the digits that are stored.
  [[nodiscard]] Matrix read_exactly(std::span<const Index> rows) const;
  /// The same for all rows.
  [[nodiscard]] Matrix read_exactly() const;

  /// Throws InputError at the first value that is not finite as a float.
  void require_finite() const;

 private:
  std::shared_ptr<const void> owner_;
  std::string_view bytes_;
  NumberType type_{NumberType::Kind::real, 4};
  Shape shape_{0};
  std::shared_ptr<const SparsePattern> pattern_;
};

}  // namespace geodesica::io

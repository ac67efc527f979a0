#pragma once

#include <span>
#include <vector>

#include "geodesica/kernels/buffer.h"

namespace geodesica::kernels {

/// Where the rows of a product lie: value k of left row r is at `starts[r] + offsets[k]`, and its result begins at
/// `targets[r]`. A convolution reads its patches in place this way.
struct Patches {
  std::vector<Index> starts;
  std::vector<Index> offsets;
  std::vector<Index> targets;
};

/// `rows` rows of `depth` floats, which lie `stride` floats apart.
struct LeftFactor {
  const float* values;
  Index stride;
  Index rows;
  Index depth;
};

/// A packed matrix can be cut at each multiple of this many columns.
inline constexpr Index strip_columns = 64;

/// The same as a `PackedMatrix`, in the caller's memory, which starts on a cache line.
[[nodiscard]] constexpr Index packed_size(Index depth, Index columns) {
  return (depth + 1) * ((columns + line_floats - 1) / line_floats * line_floats);
}
void pack(const float* values, std::span<const Index> row_offsets, std::span<const Index> column_offsets,
          const float* bias, float* panels);
void multiply_packed(const LeftFactor& left, const float* panels, Index columns, float* out, Index out_stride);

/// The right factor of a matrix product, laid out in the order in which the processor reads it.
class PackedMatrix {
 public:
  /// Room for `assign`.
  PackedMatrix(Index depth, Index columns);
  /// Element (k, n) is `values[row_offsets[k] + column_offsets[n]]`. `bias` has one value a column, or is null.
  PackedMatrix(const float* values, std::span<const Index> row_offsets, std::span<const Index> column_offsets,
               const float* bias = nullptr);

  /// Takes new values for a matrix of the same size.
  void assign(const float* values, std::span<const Index> row_offsets, std::span<const Index> column_offsets,
              const float* bias = nullptr);

  /// out = left · this + bias, for `rows` rows that lie `left_stride` and `out_stride` floats apart.
  /// A row's result does not depend on the other rows, nor on its place among them.
  void multiply(const float* left, Index left_stride, Index rows, float* out, Index out_stride) const;

  /// For the first `rows` patches.
  void multiply(const float* left, const Patches& patches, Index rows, float* out) const;

  /// The columns from `first` on, which is a multiple of `strip_columns`, for `multiply_packed`.
  [[nodiscard]] const float* panels(Index first) const { return panels_.data() + packed_size(depth_, first); }

  [[nodiscard]] Index depth() const { return depth_; }
  [[nodiscard]] Index columns() const { return columns_; }

 private:
  Index depth_;
  Index columns_;
  Buffer panels_;  ///< For each strip of columns: its bias, then its `depth_` rows, padded to whole vectors.
};

}  // namespace geodesica::kernels

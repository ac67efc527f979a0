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

  void multiply(const float* left, const Patches& patches, float* out) const;

  [[nodiscard]] Index depth() const { return depth_; }
  [[nodiscard]] Index columns() const { return columns_; }

 private:
  Index depth_;
  Index columns_;
  Buffer panels_;  ///< For each strip of columns: its bias, then its `depth_` rows, padded to whole vectors.
};

}  // namespace geodesica::kernels

#pragma once

#include <vector>

#include "geodesica/kernels/product.h"

namespace geodesica::kernels {

/// The right factor of a product with so few columns that vectors should run along its depth instead.
class NarrowMatrix {
 public:
  /// Adjacent values of a patch, at most a vector of them.
  struct Piece {
    Index offset;
    Index count;
  };

  /// Whether it is faster than a `PackedMatrix`.
  [[nodiscard]] static bool suits(const Patches& patches, Index columns);

  NarrowMatrix(const Patches& patches, Index columns);
  /// As for a `PackedMatrix`.
  void assign(const float* values, std::span<const Index> row_offsets, std::span<const Index> column_offsets,
              const float* bias);
  /// A vector's worth of floats past each patch must be readable.
  void multiply(const float* left, const Patches& patches, Index rows, float* out) const;

 private:
  std::vector<Piece> pieces_;
  std::vector<float> bias_;
  Buffer weights_;  ///< For each column, a whole vector for each piece.
};

}  // namespace geodesica::kernels

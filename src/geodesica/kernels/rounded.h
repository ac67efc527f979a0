#pragma once

#include "geodesica/kernels/product.h"

namespace geodesica::kernels {

/// The right factor of a product in 16-bit integers, which is good to about three digits. Two neighbours in depth
/// share the room of one float, and `Patches` count in such pairs.
class RoundedMatrix {
 public:
  /// Whether this processor multiplies such a matrix faster than a `PackedMatrix`, and enough digits are left.
  [[nodiscard]] static bool suits(std::span<const float> weights, Index depth, Index columns);

  /// As for a `PackedMatrix`, with an even depth. `deepest` is what its left factors are rounded for. A processor with
  /// AVX-512 must have VNNI, which `suits` checks.
  RoundedMatrix(const float* values, std::span<const Index> row_offsets, std::span<const Index> column_offsets,
                const float* bias, Index deepest);

  /// Multiplies the first `rows` patches. Patch r of `left` is in steps of `units[r * unit_stride]`.
  void multiply(const float* left, const Patches& patches, Index rows, const float* units, Index unit_stride,
                float* out) const;

 private:
  Index columns_;
  Buffer panels_;  ///< For each strip of columns: its units, its bias, then its pairs of rows.
};

/// Rounds an even count of values to pairs for products up to `deepest` deep. Gives the value of one step, which is
/// not finite if one of the values is not.
[[nodiscard]] float round_to_pairs(const float* values, Index count, Index deepest, float* pairs);

}  // namespace geodesica::kernels

#include "geodesica/kernels/narrow.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "geodesica/kernels/narrow.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace geodesica::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> d;

Index vector_floats() { return hn::MaxLanes(d); }

/// One column, for `Rows` patches from `row` on.
template <int Rows>
HWY_INLINE void dot_rows(const float* left, const Patches& patches, Index row,
                         std::span<const NarrowMatrix::Piece> pieces, const float* weights, float bias, float* out) {
  hn::Vec<decltype(d)> sums[Rows];
  const float* sources[Rows];
#pragma GCC unroll 8
  for (int r = 0; r < Rows; ++r) {
    sums[r] = hn::Zero(d);
    sources[r] = left + patches.starts[row + r];
  }
  for (const auto [offset, count] : pieces) {
    const auto factor = hn::Load(d, weights);
    const auto wanted = hn::FirstN(d, count);
    weights += hn::MaxLanes(d);
#pragma GCC unroll 8
    for (int r = 0; r < Rows; ++r)
      sums[r] = hn::MulAdd(hn::IfThenElseZero(wanted, hn::LoadU(d, sources[r] + offset)), factor, sums[r]);
  }
#pragma GCC unroll 8
  for (int r = 0; r < Rows; ++r) out[patches.targets[row + r]] = hn::GetLane(hn::SumOfLanes(d, sums[r])) + bias;
}

void dot_patches(const float* left, const Patches& patches, Index rows, std::span<const NarrowMatrix::Piece> pieces,
                 const float* weights, float bias, float* out) {
  Index row = 0;
  for (; row + 7 <= rows; row += 7) dot_rows<7>(left, patches, row, pieces, weights, bias, out);
  for (; row < rows; ++row) dot_rows<1>(left, patches, row, pieces, weights, bias, out);
}

}  // namespace geodesica::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace geodesica::kernels {

HWY_EXPORT(vector_floats);
HWY_EXPORT(dot_patches);

namespace {

Index lane_count() { return HWY_DYNAMIC_DISPATCH(vector_floats)(); }

std::vector<NarrowMatrix::Piece> pieces_of(const Patches& patches) {
  const Index lanes = lane_count();
  std::vector<NarrowMatrix::Piece> pieces;
  for (const Index offset : patches.offsets) {
    if (pieces.empty() || pieces.back().count == lanes || pieces.back().offset + pieces.back().count != offset)
      pieces.push_back({offset, 0});
    ++pieces.back().count;
  }
  return pieces;
}

}  // namespace

bool NarrowMatrix::suits(const Patches& patches, Index columns) {
  constexpr Index cost_of_a_sum = 8;
  return columns * (2 * std::ssize(pieces_of(patches)) + cost_of_a_sum) < std::ssize(patches.offsets);
}

NarrowMatrix::NarrowMatrix(const Patches& patches, Index columns)
    : pieces_(pieces_of(patches)), bias_(columns), weights_(columns * std::ssize(pieces_) * lane_count()) {}

void NarrowMatrix::assign(const float* values, std::span<const Index> row_offsets,
                          std::span<const Index> column_offsets, const float* bias) {
  const Index lanes = lane_count();
  float* weight = weights_.data();
  for (size_t n = 0; n < bias_.size(); ++n) {
    bias_[n] = bias != nullptr ? bias[n] : 0;
    for (auto row = row_offsets.begin(); const Piece& piece : pieces_) {
      for (Index i = 0; i < lanes; ++i) *weight++ = i < piece.count ? values[*row++ + column_offsets[n]] : 0;
    }
  }
}

void NarrowMatrix::multiply(const float* left, const Patches& patches, Index rows, float* out) const {
  const Index each = std::ssize(pieces_) * lane_count();
  for (Index n = 0; n < std::ssize(bias_); ++n) {
    HWY_DYNAMIC_DISPATCH(dot_patches)(left, patches, rows, pieces_, weights_.data() + n * each, bias_[n], out + n);
  }
}

}  // namespace geodesica::kernels
#endif

#include "geodesica/kernels/winograd.h"

#include <algorithm>
#include <array>

#include "geodesica/core/indices.h"
#include "geodesica/kernels/product.h"
#include "geodesica/kernels/rows.h"
#include "geodesica/kernels/toom_cook.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "geodesica/kernels/winograd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace geodesica::kernels::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> d;
using V = hn::Vec<hn::ScalableTag<float>>;
constexpr Index lanes = hn::MaxLanes(d);

/// Σ weights·values. The weights are known when this is compiled, so that zeros cost nothing.
template <size_t N>
HWY_INLINE V weighted_sum(const std::array<float, N>& weights, const V (&values)[N], V sum) {
#pragma GCC unroll 6
  for (size_t k = 0; k < N; ++k) {
    if (weights[k] != 0) sum = hn::MulAdd(hn::Set(d, weights[k]), values[k], sum);
  }
  return sum;
}

/// store(i, j, (T·X·Tᵀ)[i][j] + offset), where X[i][j] = load(i, j).
template <size_t Rows, size_t N, class Load, class Store>
HWY_INLINE void transform_tile(const std::array<std::array<float, N>, Rows>& matrix, V offset, const Load& load,
                               const Store& store) {
  V half[Rows][N];
#pragma GCC unroll 6
  for (size_t j = 0; j < N; ++j) {
    V column[N];
#pragma GCC unroll 6
    for (size_t i = 0; i < N; ++i) column[i] = load(i, j);
#pragma GCC unroll 6
    for (size_t i = 0; i < Rows; ++i) half[i][j] = weighted_sum(matrix[i], column, hn::Zero(d));
  }
#pragma GCC unroll 6
  for (size_t i = 0; i < Rows; ++i) {
#pragma GCC unroll 6
    for (size_t j = 0; j < Rows; ++j) store(i, j, weighted_sum(matrix[j], half[i], offset));
  }
}

/// The pixels of a square from (top, left) on; `outside` for those that the image does not have.
template <size_t N, class T>
HWY_INLINE void locate(T* image, const Shape& shape, Index top, Index left, T* outside, T* (&pixels)[N][N]) {
  for (Index i = 0; i < Index{N}; ++i) {
    for (Index j = 0; j < Index{N}; ++j) {
      const bool inside = top + i >= 0 && top + i < shape[0] && left + j >= 0 && left + j < shape[1];
      pixels[i][j] = inside ? image + ((top + i) * shape[1] + left + j) * shape[2] : outside;
    }
  }
}

template <size_t M>
void spread(const Winograd::Layout& layout, const float* image, const float* zeros, Index first, Index end, float* out,
            Index stride) {
  static constexpr auto matrix = ToomCook<M>::input();
  const Index across = ceil_div(layout.out[1], M);
  const Index channels = layout.in[2];
  for (Index tile = first; tile < end; ++tile, out += channels) {
    const float* pixels[M + 2][M + 2];
    locate(image, layout.in, tile / across * Index{M} - layout.pads[0], tile % across * Index{M} - layout.pads[1],
           zeros, pixels);
    for (Index c = 0; c < channels; c += lanes) {
      transform_tile(
          matrix, hn::Zero(d), [&](size_t i, size_t j) HWY_ATTR { return hn::LoadU(d, pixels[i][j] + c); },
          [&](size_t i, size_t j, V value) HWY_ATTR { hn::Store(value, d, out + (i * (M + 2) + j) * stride + c); });
    }
  }
}

template <size_t M>
void collect(const Winograd::Layout& layout, const float* products, Index stride, const float* bias, Index first,
             Index end, float* image, float* discarded) {
  static constexpr auto matrix = ToomCook<M>::output();
  const Index across = ceil_div(layout.out[1], M);
  const Index channels = layout.out[2];
  for (Index tile = first; tile < end; ++tile, products += channels) {
    float* pixels[M][M];
    locate(image, layout.out, tile / across * Index{M}, tile % across * Index{M}, discarded, pixels);
    for (Index c = 0; c < channels; c += lanes) {
      transform_tile(
          matrix, hn::LoadU(d, bias + c),
          [&](size_t i, size_t j) HWY_ATTR { return hn::Load(d, products + (i * (M + 2) + j) * stride + c); },
          [&](size_t i, size_t j, V value) HWY_ATTR { hn::StoreU(value, d, pixels[i][j] + c); });
    }
  }
}

}  // namespace

void spread_tiles(const Winograd::Layout& layout, const float* image, const float* zeros, Index first, Index end,
                  float* out, Index stride) {
  (layout.side == 4 ? spread<4> : spread<2>)(layout, image, zeros, first, end, out, stride);
}

void collect_tiles(const Winograd::Layout& layout, const float* products, Index stride, const float* bias, Index first,
                   Index end, float* image, float* discarded) {
  (layout.side == 4 ? collect<4> : collect<2>)(layout, products, stride, bias, first, end, image, discarded);
}

}  // namespace geodesica::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace geodesica::kernels {

HWY_EXPORT(spread_tiles);
HWY_EXPORT(collect_tiles);

namespace {

/// Each part reads all transformed weights, and needs this many tiles for the products to outlast that.
constexpr Index part_tiles = 64;

Shape with_channels(const Shape& sides, Index channels) { return {sides[0], sides[1], channels}; }

}  // namespace

bool Winograd::suits(const Window& window) {
  const auto enough = [](Index channels) { return channels >= 32 && channels % line_floats == 0; };
  return window.taps == Shape{3, 3} && window.strides == Shape{1, 1} && window.dilations == Shape{1, 1} &&
         window.groups == 1 && enough(window.fine_channels) && enough(window.coarse_channels) &&
         element_count(window.coarse) >= 4 * part_tiles;
}

Winograd::Winograd(const Window& window, bool transposed, const float* weights, const float* bias)
    : layout_{element_count(window.coarse) > 16 * part_tiles ? 4 : 2, with_channels(window.fine, window.fine_channels),
              with_channels(window.coarse, window.coarse_channels), window.pads} {
  // The transpose is a convolution with the taps reversed.
  if (transposed) layout_ = {layout_.side, layout_.out, layout_.in, {2 - window.pads[0], 2 - window.pads[1]}};
  const Index ins = layout_.in[2];
  const Index outs = layout_.out[2];
  tiles_ = ceil_div(layout_.out[0], layout_.side) * ceil_div(layout_.out[1], layout_.side);
  parts_ = ceil_div(tiles_, part_tiles);
  zeros_.resize(ins);
  bias_.resize(outs);
  if (bias != nullptr) bias_.assign(bias, bias + outs);

  const Index size = ins * outs;
  std::vector<float> by_tap(9 * size);
  transpose(weights, 9, size, 9, by_tap.data(), size);
  const auto filter = [&](Index row, Index tap) {
    const Index k = transposed ? 2 - tap : tap;
    return layout_.side == 4 ? ToomCook<4>::filter()[row][k] : ToomCook<2>::filter()[row][k];
  };
  const Shape rows = strided_offsets({ins}, {transposed ? outs : 1});
  const Shape columns = strided_offsets({outs}, {transposed ? 1 : ins});
  panels_ = Buffer(positions() * packed_size(ins, outs));
  for (Index position = 0, side = layout_.side + 2; position < positions(); ++position) {
    std::vector<float> matrix(size);
    for (Index tap = 0; tap < 9; ++tap) {
      const float weight = filter(position / side, tap / 3) * filter(position % side, tap % 3);
      if (weight != 0) add_scaled(weight, &by_tap[tap * size], matrix.data(), size);
    }
    pack(matrix.data(), rows, columns, nullptr, panels_.data() + position * packed_size(ins, outs));
  }
}

// One more line keeps the positions of a tile out of each other's sets in the cache.
Index Winograd::stride(Index channels) const { return ceil_div(tiles_, parts_) * channels + line_floats; }

Index Winograd::scratch_size() const {
  return positions() * (stride(layout_.in[2]) + stride(layout_.out[2])) + layout_.out[2];
}

void Winograd::apply(const float* image, Index part, float* out, float* scratch) const {
  const Index first = part * tiles_ / parts_;
  const Index end = (part + 1) * tiles_ / parts_;
  const Index ins = layout_.in[2];
  const Index outs = layout_.out[2];
  float* const products = scratch + positions() * stride(ins);
  HWY_DYNAMIC_DISPATCH(spread_tiles)(layout_, image, zeros_.data(), first, end, scratch, stride(ins));
  for (Index position = 0; position < positions(); ++position) {
    multiply_packed({scratch + position * stride(ins), ins, end - first, ins},
                    panels_.data() + position * packed_size(ins, outs), outs, products + position * stride(outs), outs);
  }
  // Outputs past the image's edge go to the end of the scratch.
  HWY_DYNAMIC_DISPATCH(collect_tiles)
  (layout_, products, stride(outs), bias_.data(), first, end, out, products + positions() * stride(outs));
}

}  // namespace geodesica::kernels
#endif

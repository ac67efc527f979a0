#include "geodesica/kernels/rounded.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "geodesica/core/indices.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "geodesica/kernels/rounded.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace geodesica::kernels::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> floats;
constexpr hn::ScalableTag<std::int32_t> sums_tag;
constexpr Index lanes = hn::MaxLanes(floats);
constexpr Index strip = 2 * lanes;
/// AVX-512 is used only with VNNI, whose products go straight into their sums. It needs ten sums in flight.
constexpr bool has_vnni = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3;
/// Elsewhere each product needs a register on its way to the sum, so a tile is lower than one of floats.
constexpr int tile_rows = has_vnni ? 8 : 4;

using Sums = hn::Vec<decltype(sums_tag)>;

/// Adds, in each lane, the products of the two low and of the two high halves.
HWY_INLINE Sums add_pair_products(Sums a, Sums b, Sums sums) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  // Highway 1.0 has no name for this instruction.
  asm("vpdpwssd %2, %1, %0" : "+v"(sums.raw) : "v"(a.raw), "v"(b.raw));
  return sums;
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3
  const hn::ScalableTag<std::int16_t> halves;
  Sums unused = hn::Zero(sums_tag);
  return sums + hn::ReorderWidenMulAccumulate(sums_tag, hn::BitCast(halves, a), hn::BitCast(halves, b), unused, unused);
#else
  const auto low = [](Sums x) HWY_ATTR { return hn::ShiftRight<16>(hn::ShiftLeft<16>(x)); };
  return sums + low(a) * low(b) + hn::ShiftRight<16>(a) * hn::ShiftRight<16>(b);
#endif
}

struct RoundedTile {
  const float* left;
  const Index* starts;
  std::span<const Index> offsets;
  const float* units;
  Index unit_stride;
  const float* panel;
  float* out;
  const Index* targets;
  Index columns;
};

template <int Rows = tile_rows>
HWY_NOINLINE void multiply_rounded_tile(const RoundedTile& shared, Index rows) {
  if constexpr (Rows > 1) {
    if (rows < Rows) return multiply_rounded_tile<Rows - 1>(shared, rows);
  }
  const RoundedTile tile = shared;
  const float* sources[Rows];
  Sums sums[Rows][2];
#pragma GCC unroll 8
  for (int r = 0; r < Rows; ++r) {
    sources[r] = tile.left + tile.starts[r];
    sums[r][0] = sums[r][1] = hn::Zero(sums_tag);
  }
  const float* weights = tile.panel + 2 * strip;
#pragma GCC unroll 2
  for (const Index offset : tile.offsets) {
    const Sums first = hn::BitCast(sums_tag, hn::Load(floats, weights));
    const Sums second = hn::BitCast(sums_tag, hn::Load(floats, weights + lanes));
    weights += strip;
#pragma GCC unroll 8
    for (int r = 0; r < Rows; ++r) {
      const Sums x = hn::BitCast(sums_tag, hn::Set(floats, sources[r][offset]));
      sums[r][0] = add_pair_products(x, first, sums[r][0]);
      sums[r][1] = add_pair_products(x, second, sums[r][1]);
    }
  }
#pragma GCC unroll 8
  for (int r = 0; r < Rows; ++r) {
    const auto unit = hn::Set(floats, tile.units[r * tile.unit_stride]);
#pragma GCC unroll 2
    for (Index v = 0; v < 2; ++v) {
      const auto y = hn::MulAdd(hn::ConvertTo(floats, sums[r][v]) * hn::Load(floats, tile.panel + v * lanes), unit,
                                hn::Load(floats, tile.panel + strip + v * lanes));
      float* const target = tile.out + tile.targets[r] + v * lanes;
      if (tile.columns >= strip) {
        hn::StoreU(y, floats, target);
      } else if (tile.columns > v * lanes) {
        hn::BlendedStore(y, hn::FirstN(floats, tile.columns - v * lanes), floats, target);
      }
    }
  }
}

template <class D, class V>
HWY_INLINE V as_pairs(D d, V low, V high) {
  const hn::RebindToSigned<D> integers;
  const auto bits = hn::And(hn::NearestInt(low), hn::Set(integers, 0xFFFF));
  return hn::BitCast(d, hn::Or(bits, hn::ShiftLeft<16>(hn::NearestInt(high))));
}

}  // namespace

bool rounding_pays() {
#if HWY_ARCH_X86
  if (has_vnni) return __builtin_cpu_supports("avx512vnni") != 0;
#endif
  return HWY_TARGET == HWY_AVX2;
}

Index strip_columns() { return strip; }

float round_values(const float* values, Index count, float limit, float* pairs) {
  // As integers, the bits of magnitudes are in order, with infinity and NaN last.
  const auto bits = [&](auto d, Index i) HWY_ATTR {
    return hn::BitCast(hn::RebindToSigned<decltype(d)>(), hn::Abs(hn::LoadU(d, values + i)));
  };
  const hn::CappedTag<float, 1> one;
  const Index whole = count / strip * strip;
  Sums most = hn::Zero(sums_tag);
  for (Index i = 0; i < whole; i += strip) most = hn::Max(most, hn::Max(bits(floats, i), bits(floats, i + lanes)));
  for (Index i = whole; i < count; ++i) most = hn::Max(most, hn::Set(sums_tag, hn::GetLane(bits(one, i))));
  const float largest = hn::GetLane(hn::BitCast(floats, hn::MaxOfLanes(sums_tag, most)));
  const float unit = std::max(largest / limit, std::numeric_limits<float>::min());

  const auto convert = [&](auto d, Index i) HWY_ATTR {
    auto low = hn::Zero(d);
    auto high = low;
    hn::LoadInterleaved2(d, values + i, low, high);
    hn::StoreU(as_pairs(d, low * hn::Set(d, 1 / unit), high * hn::Set(d, 1 / unit)), d, pairs + i / 2);
  };
  for (Index i = 0; i < whole; i += strip) convert(floats, i);
  for (Index i = whole; i < count; i += 2) convert(one, i);
  return unit;
}

/// Turns a strip of floats, `depth` rows of it, into its units and its pairs of rows.
void round_strip(const float* values, Index depth, float budget, float* units, float* pairs) {
  for (Index n = 0; n < strip; n += lanes) {
    auto largest = hn::Zero(floats);
    auto total = largest;
    for (Index k = 0; k < depth; ++k) {
      const auto size = hn::Abs(hn::Load(floats, values + k * strip + n));
      largest = hn::Max(largest, size);
      total += size;
    }
    const auto unit = hn::Max(hn::Max(largest / hn::Set(floats, 32767), total / hn::Set(floats, budget)),
                              hn::Set(floats, std::numeric_limits<float>::min()));
    hn::Store(unit, floats, units + n);
    const auto scale = hn::Set(floats, 1) / unit;
    for (Index k = 0; k < depth; k += 2) {
      const float* row = values + k * strip + n;
      hn::Store(as_pairs(floats, hn::Load(floats, row) * scale, hn::Load(floats, row + strip) * scale), floats,
                pairs + k / 2 * strip + n);
    }
  }
}

// NOLINTBEGIN(readability-non-const-parameter): the tiles write through `out`.
void multiply_rounded(const float* left, const Patches& patches, Index rows, const float* units, Index unit_stride,
                      const float* panel, Index columns, float* out) {
  for (Index first = 0; first < columns; first += strip, panel += (std::ssize(patches.offsets) + 2) * strip) {
    for (Index row = 0; row < rows; row += tile_rows) {
      multiply_rounded_tile({left, &patches.starts[row], patches.offsets, units + row * unit_stride, unit_stride, panel,
                             out + first, &patches.targets[row], columns - first},
                            rows - row);
    }
  }
}
// NOLINTEND(readability-non-const-parameter)

}  // namespace geodesica::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace geodesica::kernels {

HWY_EXPORT(rounding_pays);
HWY_EXPORT(strip_columns);
HWY_EXPORT(round_values);
HWY_EXPORT(round_strip);
HWY_EXPORT(multiply_rounded);

namespace {

// A sum fits 32 bits if the largest left value times the sum of a column's magnitudes does. This shares those bits
// about evenly between a typical left value and a typical weight.
float left_limit(Index deepest) {
  return std::min(32767.0F, std::floor(0x1p17F / std::sqrt(static_cast<float>(deepest))));
}
float column_budget(Index deepest) { return 0.99F * 0x1p31F / left_limit(deepest) - static_cast<float>(deepest) / 2; }

}  // namespace

bool RoundedMatrix::suits(std::span<const float> weights, Index depth, Index columns) {
  // Sums of one sign, as over Gaussian bumps, are used for their relative accuracy, which rounding would spoil.
  return HWY_DYNAMIC_DISPATCH(rounding_pays)() && depth % 2 == 0 && depth >= 64 && depth <= 16384 && columns >= 16 &&
         std::ranges::any_of(weights, [](float weight) { return weight < 0; });
}

RoundedMatrix::RoundedMatrix(const float* values, std::span<const Index> row_offsets,
                             std::span<const Index> column_offsets, const float* bias, Index deepest)
    : columns_(std::ssize(column_offsets)) {
  const Index strip = HWY_DYNAMIC_DISPATCH(strip_columns)();
  const Index depth = std::ssize(row_offsets);
  const Index panel_size = (depth / 2 + 2) * strip;
  panels_ = Buffer(ceil_div(columns_, strip) * panel_size);
  const Buffer exact(depth * strip);
  for (Index first = 0; first < columns_; first += strip) {
    float* const panel = panels_.data() + first / strip * panel_size;
    const auto columns = column_offsets.subspan(first, std::min(strip, columns_ - first));
    if (std::ssize(columns) < strip) std::fill_n(exact.data(), depth * strip, 0.0F);
    for (Index k = 0; k < depth; ++k) {
      for (Index n = 0; n < std::ssize(columns); ++n) exact.data()[k * strip + n] = values[row_offsets[k] + columns[n]];
    }
    HWY_DYNAMIC_DISPATCH(round_strip)(exact.data(), depth, column_budget(deepest), panel, panel + 2 * strip);
    for (Index n = 0; n < strip; ++n)
      panel[strip + n] = bias != nullptr && n < std::ssize(columns) ? bias[first + n] : 0;
  }
}

void RoundedMatrix::multiply(const float* left, const Patches& patches, Index rows, const float* units,
                             Index unit_stride, float* out) const {
  HWY_DYNAMIC_DISPATCH(multiply_rounded)(left, patches, rows, units, unit_stride, panels_.data(), columns_, out);
}

float round_to_pairs(const float* values, Index count, Index deepest, float* pairs) {
  return HWY_DYNAMIC_DISPATCH(round_values)(values, count, left_limit(deepest), pairs);
}

}  // namespace geodesica::kernels
#endif

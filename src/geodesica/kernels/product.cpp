#include "geodesica/kernels/product.h"

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/kernels/rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "geodesica/kernels/product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace geodesica::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;

constexpr Index lanes = hn::MaxLanes(Floats());
// A tile's sums fill three quarters of the registers, of which AVX-512 and NEON have 32 and the others 16.
constexpr int tile_rows = 6;
constexpr int tile_vectors = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64 ? 4 : 2;

/// With few columns, a tile of patches takes this many rows, so that enough sums are in flight.
constexpr int tall_rows = 8;

/// A deeper panel is taken in stretches of about this depth, so that each stays in the cache beside the left factor.
constexpr Index deepest_stretch = 768;

struct Tile {
  static constexpr int most_rows = tile_rows;

  [[nodiscard]] const float* source(int r) const { return left + r * left_stride; }
  [[nodiscard]] float* target(int r) const { return out + r * out_stride; }
  [[nodiscard]] Index offset(Index k) const {
    __builtin_prefetch(upcoming + k * prefetch_stride, 0, 2);
    __builtin_prefetch(later_rows + k * tile_rows, 0, 2);
    return k;
  }
  /// The sums go on from the bias, or from what an earlier stretch of the depth has left.
  [[nodiscard]] const float* first_sums(int r) const { return resumes ? target(r) : panel; }

  const float* left;
  Index left_stride;
  const float* panel;
  Index depth;
  float* out;
  Index out_stride;
  Index columns;
  const float* upcoming;  ///< From here on, `prefetch_stride` floats are fetched for each step in depth.
  Index prefetch_stride;
  const float* later_rows;  ///< And a float of each row that a later tile takes.
  bool resumes;
};

struct PatchTile {
  static constexpr int most_rows = tall_rows;

  [[nodiscard]] const float* source(int r) const { return left + starts[r]; }
  [[nodiscard]] float* target(int r) const { return out + targets[r]; }
  [[nodiscard]] Index offset(Index k) const { return offsets[k]; }
  [[nodiscard]] const float* first_sums(int /*r*/) const { return panel; }

  const float* left;
  const Index* starts;
  const Index* offsets;
  const float* panel;
  Index depth;
  float* out;
  const Index* targets;
  Index columns;
};

template <int Rows, int Vectors, class AnyTile>
HWY_NOINLINE void multiply_tile(const AnyTile& shared) {
  const AnyTile tile = shared;
  const Floats d;
  const float* sources[Rows];
  hn::Vec<Floats> sums[Rows][Vectors];
  const float* panel = tile.panel;
#pragma GCC unroll 8
  for (int r = 0; r < Rows; ++r) {
    sources[r] = tile.source(r);
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) {
      sums[r][v] = hn::LoadU(d, tile.first_sums(r) + v * lanes);
      __builtin_prefetch(tile.target(r) + v * lanes, 1);
    }
  }
#pragma GCC unroll 2
  for (Index k = 0; k < tile.depth; ++k) {
    panel += Vectors * lanes;
    const Index offset = tile.offset(k);
    hn::Vec<Floats> weights[Vectors];
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) weights[v] = hn::Load(d, panel + v * lanes);
#pragma GCC unroll 8
    for (int r = 0; r < Rows; ++r) {
      const auto x = hn::Set(d, sources[r][offset]);
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) sums[r][v] = hn::MulAdd(x, weights[v], sums[r][v]);
    }
  }

  const Index last = tile.columns - (Vectors - 1) * lanes;
#pragma GCC unroll 8
  for (int r = 0; r < Rows; ++r) {
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) {
      if (v + 1 < Vectors || last == lanes) {
        hn::StoreU(sums[r][v], d, tile.target(r) + v * lanes);
      } else {
        hn::BlendedStore(sums[r][v], hn::FirstN(d, last), d, tile.target(r) + v * lanes);
      }
    }
  }
}

template <class AnyTile, int Rows = AnyTile::most_rows, int Vectors = tile_vectors>
HWY_INLINE void multiply_any_tile(const AnyTile& tile, Index rows, Index vectors) {
  if constexpr (Rows > 1) {
    if (rows < Rows) return multiply_any_tile<AnyTile, Rows - 1, Vectors>(tile, rows, vectors);
  }
  if constexpr (Vectors > 1) {
    if (vectors < Vectors) return multiply_any_tile<AnyTile, Rows, Vectors - 1>(tile, rows, vectors);
  }
  if constexpr (Rows <= tile_rows || Vectors < tile_vectors) multiply_tile<Rows, Vectors>(tile);
}

void pack_panels(const float* values, std::span<const Index> row_offsets, std::span<const Index> column_offsets,
                 const float* bias, float* panels) {
  const auto has_step = [](std::span<const Index> offsets, Index step) {
    return std::ranges::adjacent_find(offsets, [step](Index a, Index b) { return b - a != step; }) == offsets.end();
  };
  const bool transposed = column_offsets.size() > 1 && !row_offsets.empty() && has_step(row_offsets, 1) &&
                          has_step(column_offsets, column_offsets[1] - column_offsets[0]);
  for (Index first = 0; first < std::ssize(column_offsets); first += tile_vectors * lanes) {
    const Index columns = std::min(tile_vectors * lanes, std::ssize(column_offsets) - first);
    const Index width = ceil_div(columns, lanes) * lanes;
    for (Index n = 0; n < width; ++n) *panels++ = bias != nullptr && n < columns ? bias[first + n] : 0;
    if (transposed && columns == width) {
      transpose(values + row_offsets[0] + column_offsets[first], column_offsets[1] - column_offsets[0], columns,
                std::ssize(row_offsets), panels, width);
      panels += width * std::ssize(row_offsets);
      continue;
    }
    const bool adjacent = columns == width && has_step(column_offsets.subspan(first, columns), 1);
    for (const Index row : row_offsets) {
      if (adjacent) {
        const float* source = values + row + column_offsets[first];
        for (Index n = 0; n < width; n += lanes) hn::Store(hn::LoadU(Floats(), source + n), Floats(), panels + n);
        panels += width;
        continue;
      }
      for (Index n = 0; n < columns; ++n) *panels++ = values[row + column_offsets[first + n]];
      panels = std::fill_n(panels, width - columns, 0.0F);
    }
  }
}

// NOLINTNEXTLINE(readability-non-const-parameter): the tiles write through `out`.
void multiply(const float* left, Index left_stride, Index rows, const float* panel, Index depth, Index columns,
              float* out, Index out_stride) {
  const Index prefetch_stride = std::min(ceil_div(tile_vectors * lanes, ceil_div(rows + 1, tile_rows)), line_floats);
  for (Index first = 0; first < columns; first += tile_vectors * lanes) {
    const Index width = std::min(tile_vectors * lanes, columns - first);
    const Index vectors = ceil_div(width, lanes);
    const Index panel_size = (depth + 1) * vectors * lanes;
    const Index stretch = width == vectors * lanes ? ceil_div(depth, ceil_div(depth, deepest_stretch)) : depth;
    for (Index start = 0; start < depth; start += stretch) {
      const float* const part = panel + start * vectors * lanes;
      const Index length = std::min(stretch, depth - start);
      const Index size = length * vectors * lanes;
      // The tiles of a stretch bring what follows it into the second-level cache. They do so evenly, since memory
      // could not keep up with a burst.
      for (Index row = 0; row < rows; row += tile_rows) {
        const Index ahead = row / tile_rows * length * prefetch_stride;
        const float* const source = left + row * left_stride;
        multiply_any_tile(Tile{source + start, left_stride, part, length, out + row * out_stride + first, out_stride,
                               width, ahead < size ? part + size + ahead : part, prefetch_stride,
                               source + tile_rows * (2 * left_stride + start), start > 0},
                          rows - row, vectors);
      }
    }
    panel += panel_size;
  }
}

// NOLINTNEXTLINE(readability-non-const-parameter): the tiles write through `out`.
void multiply_patches(const float* left, const Patches& patches, Index rows, const float* panel, Index columns,
                      float* out) {
  const Index depth = std::ssize(patches.offsets);
  for (Index first = 0; first < columns; first += tile_vectors * lanes) {
    const Index width = std::min(tile_vectors * lanes, columns - first);
    const Index vectors = ceil_div(width, lanes);
    // Tiles of nearly equal height, since a last one of a row or two would wait on its own sums.
    const Index tiles = ceil_div(rows, vectors < tile_vectors ? tall_rows : tile_rows);
    const Index low = rows / tiles;
    for (Index tile = 0, row = 0, higher = rows - low * tiles; tile < tiles; ++tile) {
      const Index height = low + (tile < higher ? 1 : 0);
      multiply_any_tile(PatchTile{left, &patches.starts[row], patches.offsets.data(), panel, depth, out + first,
                                  &patches.targets[row], width},
                        height, vectors);
      row += height;
    }
    panel += (depth + 1) * vectors * lanes;
  }
}

}  // namespace geodesica::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace geodesica::kernels {

HWY_EXPORT(pack_panels);
HWY_EXPORT(multiply);
HWY_EXPORT(multiply_patches);

void pack(const float* values, std::span<const Index> row_offsets, std::span<const Index> column_offsets,
          const float* bias, float* panels) {
  HWY_DYNAMIC_DISPATCH(pack_panels)(values, row_offsets, column_offsets, bias, panels);
}

void multiply_packed(const LeftFactor& left, const float* panels, Index columns, float* out, Index out_stride) {
  HWY_DYNAMIC_DISPATCH(multiply)(left.values, left.stride, left.rows, panels, left.depth, columns, out, out_stride);
}

PackedMatrix::PackedMatrix(Index depth, Index columns)
    : depth_(depth), columns_(columns), panels_(packed_size(depth, columns)) {}

PackedMatrix::PackedMatrix(const float* values, std::span<const Index> row_offsets,
                           std::span<const Index> column_offsets, const float* bias)
    : PackedMatrix(std::ssize(row_offsets), std::ssize(column_offsets)) {
  assign(values, row_offsets, column_offsets, bias);
}

void PackedMatrix::assign(const float* values, std::span<const Index> row_offsets,
                          std::span<const Index> column_offsets, const float* bias) {
  pack(values, row_offsets, column_offsets, bias, panels_.data());
}

void PackedMatrix::multiply(const float* left, const Patches& patches, Index rows, float* out) const {
  HWY_DYNAMIC_DISPATCH(multiply_patches)(left, patches, rows, panels_.data(), columns_, out);
}

void PackedMatrix::multiply(const float* left, Index left_stride, Index rows, float* out, Index out_stride) const {
  HWY_DYNAMIC_DISPATCH(multiply)(left, left_stride, rows, panels_.data(), depth_, columns_, out, out_stride);
}

}  // namespace geodesica::kernels
#endif

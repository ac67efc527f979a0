// Operators that move values to other places.

#include <algorithm>
#include <utility>

#include "geodesica/core/indices.h"
#include "geodesica/kernels/rows.h"
#include "geodesica/net/cpu/axis_split.h"
#include "geodesica/net/cpu/kernel.h"

namespace geodesica::net {
namespace {

/// Runs of adjacent floats that are shorter than this go through a table of offsets, which has about so many entries.
constexpr Index shortest_run = 8;
constexpr Index table_floats = 1024;
/// A longer run is cut, so that threads can share it.
constexpr Index longest_run = Index{1} << 14;

/// The axes of a transpose's output with their strides in its input. Those that stay adjacent are merged.
std::pair<Shape, Shape> merged_axes(const Shape& shape, const Shape& strides) {
  std::pair<Shape, Shape> merged;
  auto& [extents, steps] = merged;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    if (steps.empty() || steps.back() != strides[axis] * shape[axis]) {
      extents.push_back(1);
      steps.emplace_back();
    }
    extents.back() *= shape[axis];
    steps.back() = strides[axis];
  }
  return merged;
}

/// Transposes a matrix at each place on the other axes: `across` is the axis that is contiguous in the input.
Kernel transposing_matrices(Shape shape, const Shape& strides, size_t across, Index size) {
  constexpr Index strip = 64;
  const Shape out_strides = row_major_strides(shape);
  const Index rows = std::exchange(shape.back(), 1);
  const Index columns = std::exchange(shape[across], 1);
  return {[=, from = strided_offsets(shape, strides), to = strided_offsets(shape, out_strides),
           strips = ceil_div(rows, strip)](const Buffers& b) {
    for (auto [unit, end] = b.share(b.rows * std::ssize(from) * strips); unit < end; ++unit) {
      const Index matrix = unit / strips % std::ssize(from);
      const Index start = unit / strips / std::ssize(from) * size;
      const Index row = unit % strips * strip;
      kernels::transpose(b.inputs[0] + start + from[matrix] + row * strides.back(), strides.back(),
                         std::min(strip, rows - row), columns, b.out + start + to[matrix] + row, out_strides[across]);
    }
  }};
}

/// `count` floats that one tap, or several adjacent ones, write or add. Without a weight they are cleared.
struct TapRun {
  Tap tap;
  Index count;
  bool adds;
};

/// For taps that are sorted by their target. Each output is written once, before anything is added to it.
std::vector<TapRun> tap_runs(const std::vector<Tap>& taps, Index extent, Index inner) {
  std::vector<TapRun> runs;
  Index done = 0;
  const auto clear_up_to = [&](Index to) {
    if (to > done) runs.push_back({{done * inner, 0, 0}, (to - done) * inner, false});
  };
  for (size_t i = 0; i < taps.size(); ++i) {
    clear_up_to(taps[i].to);
    const TapRun run{{taps[i].to * inner, taps[i].from * inner, taps[i].weight}, inner, taps[i].to < done};
    done = taps[i].to + 1;
    const bool alone = i + 1 == taps.size() || taps[i + 1].to != taps[i].to;
    TapRun* last = runs.empty() || run.adds || !alone ? nullptr : &runs.back();
    if (last != nullptr && !last->adds && last->count < longest_run && last->tap.to + last->count == run.tap.to &&
        last->tap.from + last->count == run.tap.from && last->tap.weight == run.tap.weight) {
      last->count += inner;
    } else {
      runs.push_back(run);
    }
  }
  clear_up_to(extent);
  return runs;
}

Kernel resampling_runs(std::vector<TapRun> runs, const AxisSplit& in, Index out_size) {
  std::vector<size_t> pieces;  // Where the runs can be cut between threads.
  for (size_t i = 0; i < runs.size(); ++i) {
    if (i == 0 || (!runs[i].adds && runs[i].tap.to >= runs[pieces.back()].tap.to + longest_run)) pieces.push_back(i);
  }
  const Index count = std::ssize(pieces);
  pieces.push_back(runs.size());
  return {[=, runs = std::move(runs)](const Buffers& b) {
    const auto [first, end] = b.share(b.rows * in.outer * count);
    for (Index line = first / count, piece = first % count, unit = first; unit < end; ++unit) {
      const float* const x = b.inputs[0] + line * in.extent * in.inner;
      float* const out = b.out + line * out_size;
      for (size_t i = pieces[piece]; i < pieces[piece + 1]; ++i) {
        const auto& [tap, floats, adds] = runs[i];
        if (adds) {
          kernels::add_scaled(tap.weight, x + tap.from, out + tap.to, floats);
        } else if (tap.weight == 0) {
          std::fill_n(out + tap.to, floats, 0.0F);
        } else {
          kernels::combine(Arithmetic::multiply, {x + tap.from}, {&tap.weight, true}, out + tap.to, floats);
        }
      }
      if (++piece == count) line += std::exchange(piece, 0) / count;
    }
  }};
}

/// Table k holds the k-th tap of each output, for as many lines as fill it.
Kernel resampling_tables(const std::vector<Tap>& taps, Index layers, const AxisSplit& in, Index out_size) {
  const Index in_size = in.extent * in.inner;
  const Index lines = std::clamp<Index>(table_floats / out_size, 1, max_row_size / in_size + 1);
  std::vector<std::int32_t> offsets(layers * lines * out_size);
  std::vector<float> weights(offsets.size());
  for (Index i = 0, layer = 0; i < std::ssize(taps); ++i) {
    layer = i > 0 && taps[i].to == taps[i - 1].to ? layer + 1 : 0;
    for (Index k = 0; k < lines * in.inner; ++k) {
      const Index at = (layer * lines + k / in.inner) * out_size + taps[i].to * in.inner + k % in.inner;
      offsets[at] = static_cast<std::int32_t>(k / in.inner * in_size + taps[i].from * in.inner + k % in.inner);
      weights[at] = taps[i].weight;
    }
  }
  return {[=, offsets = std::move(offsets), weights = std::move(weights)](const Buffers& b) {
    for (auto [line, end] = b.share(b.rows * in.outer); line < end; line += lines) {
      for (Index at = 0; at < std::ssize(offsets); at += lines * out_size) {
        kernels::gather_weighted(&offsets[at], &weights[at], std::min(lines, end - line) * out_size,
                                 b.inputs[0] + line * in_size, b.out + line * out_size, at > 0);
      }
    }
  }};
}

}  // namespace

Kernel kernel_of(const op::Transpose& op, const Node& node) {
  Shape shape = node.shape;
  Shape strides = reordered(row_major_strides(node.inputs[0]->shape), op.order);
  const auto [extents, steps] = merged_axes(shape, strides);
  const size_t across = std::ranges::find(steps, 1) - steps.begin();
  const bool copies = steps.back() == 1 && extents.back() >= shortest_run;
  if (steps.back() != 1 && std::min(extents.back(), extents[across]) >= 2 * shortest_run)
    return transposing_matrices(extents, steps, across, node.size);
  // One table of offsets, or one run, covers the trailing axes, and is reused at each position of the leading ones.
  if (copies) std::tie(shape, strides) = std::tie(extents, steps);
  Index split = std::ssize(shape);
  Index covered = 1;
  while (split > 0 && covered < (copies ? shortest_run : table_floats)) covered *= shape[--split];
  const std::vector<Index> trailing =
      copies ? Shape()
             : strided_offsets({shape.begin() + split, shape.end()}, {strides.begin() + split, strides.end()});
  return {[starts = strided_offsets({shape.begin(), shape.begin() + split}, strides), covered, size = node.size,
           table = std::vector<std::int32_t>(trailing.begin(), trailing.end())](const Buffers& b) {
    for (auto [unit, end] = b.share(b.rows * std::ssize(starts)); unit < end; ++unit) {
      const float* const x = b.inputs[0] + unit / std::ssize(starts) * size + starts[unit % std::ssize(starts)];
      if (table.empty()) {
        std::copy_n(x, covered, b.out + unit * covered);
      } else {
        kernels::gather(table, x, b.out + unit * covered);
      }
    }
  }};
}

Kernel kernel_of(const op::Resample& op, const Node& node) {
  const AxisSplit in(node.inputs[0]->shape, op.axis, op.axis + 1);
  const Index extent = node.shape[op.axis];
  std::vector<Tap> taps = op.taps;
  std::ranges::stable_sort(taps, {}, &Tap::to);
  Index layers = 1;
  for (Index i = 0; i + layers < std::ssize(taps); ++i) {
    while (i + layers < std::ssize(taps) && taps[i + layers].to == taps[i].to) ++layers;
  }
  std::vector<TapRun> runs = tap_runs(taps, extent, in.inner);
  // A run costs about as much as a table's entries for that many floats.
  if (layers * extent * in.inner < shortest_run * std::ssize(runs))
    return resampling_tables(taps, layers, in, extent * in.inner);
  return resampling_runs(std::move(runs), in, extent * in.inner);
}

Kernel kernel_of(const op::Pick& op, const Node& node) {
  const Index outer = node.shape[0];
  const Index inner = node.shape[2];
  const Index count = node.inputs[1]->shape[1];
  const Index extent = (op.spreads ? node.shape : node.inputs[0]->shape)[1];
  return {[=, spreads = op.spreads, x_stride = row_stride(node.inputs[0]),
           index_stride = row_stride(node.inputs[1])](const Buffers& b) {
    for (auto [line, end] = b.share(b.rows * outer); line < end; ++line) {
      const float* const x = b.inputs[0] + line / outer * x_stride + line % outer * (spreads ? count : extent) * inner;
      const float* const indices = b.inputs[1] + line / outer * index_stride + line % outer * count;
      const Index size = (spreads ? extent : count) * inner;
      float* const out = b.out + line * size;
      std::fill_n(out, size, 0.0F);
      for (Index i = 0; i < count; ++i) {
        if (!(indices[i] >= 0 && indices[i] < static_cast<float>(extent))) continue;
        const auto at = static_cast<Index>(indices[i]);
        kernels::add_scaled(1, x + (spreads ? i : at) * inner, out + (spreads ? at : i) * inner, inner);
      }
    }
  }};
}

}  // namespace geodesica::net
